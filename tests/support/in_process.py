"""Runs a `decide` command in the test's own process, which saves starting Python for each."""

import contextlib
import gc
import io
import os
import signal
import sys
import threading
from unittest import mock

from decide.cli import common, main

_CLIENT_COMMANDS = {"setup"} | {
    name
    for section in main.SECTIONS.values()
    for module, names in section.items()
    for name in names
    if module.startswith("cli.")
}
"""The commands that reach the service over HTTP, if at all. Hooks watch their pipes and parent."""


def can_run(args, environment):
    """Whether the command behaves here as it would in a process of its own."""
    # The environment, folder and streams belong to the whole process, so only one thread may swap.
    is_main_thread = threading.current_thread() is threading.main_thread()
    is_client_command = bool(args) and args[0] in _CLIENT_COMMANDS
    return is_main_thread and is_client_command and "DECIDE_REDIS_URL" not in environment


def run(args, environment, folder, input):
    """Returns the command's exit code, stdout and stderr."""
    out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    with (
        _pipe_with(input) as stdin,
        _environment(environment),
        contextlib.chdir(folder),
        mock.patch.multiple(sys, argv=["decide", *args], stdin=stdin, stdout=out, stderr=err),
        _process_state_restored(),
    ):
        try:
            main.main()
        except SystemExit as exiting:
            code = exiting.code or 0
    return code, _written_to(out), _written_to(err)


def _written_to(stream):
    stream.seek(0)
    return stream.read()


@contextlib.contextmanager
def _pipe_with(text):
    """A real pipe, since a command may treat input that it can seek in differently."""
    reading, writing = os.pipe()

    def feed():
        with contextlib.suppress(BrokenPipeError), os.fdopen(writing, "wb") as pipe:
            pipe.write(text.encode())

    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    with os.fdopen(reading, encoding="utf-8") as stdin:
        stdin.buffer.raw.name = "<stdin>"
        yield stdin
    feeder.join()


@contextlib.contextmanager
def _environment(variables):
    """Changes only the variables that differ, so other threads never see an empty environment."""

    def become(wanted):
        for name in os.environ.keys() - wanted.keys():
            del os.environ[name]
        os.environ.update(wanted)

    before = dict(os.environ)
    become(variables)
    try:
        yield
    finally:
        become(before)


@contextlib.contextmanager
def _process_state_restored():
    """Undoes what a command leaves for its process's exit to clear up."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}
    thresholds = gc.get_threshold()
    try:
        yield
    finally:
        if common.client.cache_info().currsize:
            common.client().close()
            common.client.cache_clear()
        gc.set_threshold(*thresholds)
        for number, handler in handlers.items():
            signal.signal(number, handler)
