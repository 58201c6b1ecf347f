"""Starts the child processes of `decide up`.

Where it is safe, the API and the workers are forked from the supervisor. They then share the
memory of the code that it has imported, and need not import it again.
"""

import ctypes
import gc
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil

# -P keeps a `decide` folder in the current directory from standing in for the package.
DECIDE = [sys.executable, "-P", "-m", "decide.cli"]
"""The start of a command line that runs this installation of decide."""

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PR_SET_PDEATHSIG = 1


def own_program() -> list[str]:
    """The words by which this process was started, without decide's own arguments."""
    return DECIDE if sys.argv[0].endswith("__main__.py") else [str(Path(sys.argv[0]).absolute())]


def launch(
    command: Sequence[str], environment: Mapping[str, str] | None, descriptors: Sequence[int]
) -> psutil.Process:
    """Starts a command in a session of its own, so that Ctrl-C reaches only the supervisor."""
    if command[: len(DECIDE)] == DECIDE and _can_fork():
        return _fork(command[len(DECIDE) :], environment or {})
    return psutil.Popen(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        pass_fds=descriptors,
        start_new_session=True,
        preexec_fn=_die_with_parent,
    )


def prepare_to_fork() -> None:
    """Call this before any environment variable is set, or `ps` cannot tell the children apart."""
    if _can_fork():
        import setproctitle

        setproctitle.getproctitle()  # It locates argv from the original environment block.


def _can_fork() -> bool:
    """macOS's libraries can crash in a forked process. So can a lock that another thread held."""
    return sys.platform == "linux" and threading.active_count() == 1


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _fork(arguments: Sequence[str], environment: Mapping[str, str]) -> psutil.Process:
    from setproctitle import setproctitle

    from decide.cli.main import main

    gc.freeze()  # A collection in the child would write to, and so copy, every shared page.
    # The child must not run the supervisor's signal handlers, nor its clean-up.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        if pid := os.fork():
            return psutil.Process(pid)
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    code = 1
    try:
        os.setsid()
        _die_with_parent()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.environ.update(environment)
        sys.argv = ["decide", *arguments]
        setproctitle(" ".join(sys.argv))
        main()
    except SystemExit as exiting:
        code = int(exiting.code or 0)
    finally:
        os._exit(code)
