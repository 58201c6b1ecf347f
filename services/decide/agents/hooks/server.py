"""Runs the hooks around a session's tool calls, each in a fork of a process that is ready.

Starting Python and importing decide would take several times as long as the hook's own work. The
session's watcher starts this server, and `server_client.py` is its client. A hook that finds no
server runs by itself, with the same result.
"""

import contextlib
import gc
import io
import json
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from decide.agents.hooks import afterwards, server_client
from decide.client import place

_PRELOADED = (
    "decide.cli.main",
    "decide.agents.commands",
    "decide.agents.hooks.events",
    "atexit",
    "encodings.idna",
    "pytimeparse2",
    "tempfile",
)
"""The hooks' code, and the modules that it imports only as it runs."""


@contextlib.contextmanager
def serving(session_id: str) -> Iterator[None]:
    """Runs the server in a child process, until the block or this process ends."""
    if sys.platform != "linux":  # macOS's libraries can crash in a forked process.
        yield
        return
    path = Path(server_client.socket_path(session_id))
    path.unlink(missing_ok=True)
    read_end, write_end = os.pipe()  # The child sees it close, however this process ends.
    if not os.fork():
        try:
            os.close(write_end)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # Stdin is the watcher's lock.
            _serve(path, server_client.fingerprint(session_id), read_end)
        finally:
            os._exit(0)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        os.close(write_end)


def _serve(path: Path, fingerprint: list[object], read_end: int) -> None:
    for name in _PRELOADED:
        import_module(name)
    place.here()  # Forks inherit its cache of what git says.
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Ended forks then need no collecting.
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        path.chmod(0o600)
        listener.listen()
        watched = [listener.fileno(), read_end]
        while read_end not in select.select(watched, [], [])[0]:
            hook, _ = listener.accept()
            with hook:
                if not os.fork():
                    listener.close()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    with afterwards.postponing():
                        _run_for(hook, fingerprint)
                    return
            with contextlib.suppress(OSError):  # The folder may have been deleted.
                place.here()


def _run_for(hook: socket.socket, fingerprint: list[object]) -> None:
    from decide.cli.main import main

    arguments, folder, event, its_fingerprint = json.loads(hook.makefile("rb").readline())
    # The hook's variables are never adopted: PATH, for one, would let it choose what runs here.
    if its_fingerprint != fingerprint or arguments[0] != "hook":
        return
    os.chdir(folder)
    hook.sendall(server_client.ACCEPTED)
    _, (stdout, stderr), *_ = socket.recv_fds(hook, 1, 2)
    sys.argv = ["decide", *arguments]
    sys.stdin = io.TextIOWrapper(io.BytesIO(json.dumps(event).encode()))
    threading.Thread(target=_stop_when_it_ends, args=(hook,), daemon=True).start()
    try:
        with os.fdopen(stdout, "w") as sys.stdout, os.fdopen(stderr, "w") as sys.stderr:
            main()
    except SystemExit as exiting:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # The hook's own process now ends normally.
        hook.sendall(bytes([int(exiting.code or 0)]))


def _stop_when_it_ends(hook: socket.socket) -> None:
    """If the agent kills the hook's own process, this passes that on, so that it can clean up."""
    with contextlib.suppress(OSError):
        hook.recv(1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
