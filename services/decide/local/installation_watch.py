"""Notices that decide has been upgraded or installed again, while `decide up` runs."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import structlog

from decide.local.launching import own_program

_TRIAL = "import decide.local.up, decide.api.app, decide.local.preflight as p; p.check()"
_TRIAL_TIMEOUT = 30.0
_SETTLES_IN = 3.0
"""Seconds. An installer may write the program before it has finished with the libraries."""
_TRY_AGAIN_AFTER = 30.0

log = structlog.get_logger()


class Upgraded(Exception):
    """The service has stopped, because another release is installed."""


@contextlib.contextmanager
def restarting_after_an_upgrade(*arguments: str) -> Iterator[None]:
    """On `Upgraded`, replaces this process with the new `decide`, and gives it these arguments."""
    variables = dict(os.environ)
    program = own_program()
    try:
        yield
    except Upgraded:
        print("decide was installed anew, so it restarts.", flush=True)
        os.execve(program[0], [*program, *arguments], variables)


class InstallationWatch:
    """Watches the `decide` program's file, which every installer writes anew."""

    def __init__(self) -> None:
        self._program = Path(sys.argv[0]).absolute()
        self._at_start = self._stamp()
        self._last_seen = self._at_start
        self._next_trial = 0.0

    def has_changed(self) -> bool:
        """True once another installation is in place, and would start."""
        if (stamp := self._stamp()) != self._last_seen:
            self._last_seen = stamp
            self._next_trial = time.monotonic() + _SETTLES_IN
        if stamp in (None, self._at_start) or time.monotonic() < self._next_trial:
            return False
        self._next_trial = time.monotonic() + _TRY_AGAIN_AFTER
        if why_not := _why_it_would_not_start():
            log.warning("the new release would not start, so the old one goes on", error=why_not)
        return not why_not

    def _stamp(self) -> tuple[int, int] | None:
        with contextlib.suppress(OSError):
            stat = self._program.stat()
            return stat.st_ino, stat.st_mtime_ns
        return None


def _why_it_would_not_start() -> str:
    command = [sys.executable, "-P", "-c", _TRIAL]
    try:
        trial = subprocess.run(command, capture_output=True, text=True, timeout=_TRIAL_TIMEOUT)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if trial.returncode == 0:
        return ""
    return trial.stderr.strip().rpartition("\n")[2] or f"exit code {trial.returncode}"
