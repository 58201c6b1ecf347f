"""Notices that decide has been upgraded or installed again, while `decide up` runs."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

_TRIAL = [sys.executable, "-P", "-c", "import decide.local.up, decide.api.app"]
_SETTLES_IN = 3.0
"""Seconds. An installer may write the program before it has finished with the libraries."""


class Upgraded(Exception):
    """The service has stopped, because another release is installed."""


@contextlib.contextmanager
def restarting_after_an_upgrade(*arguments: str) -> Iterator[None]:
    """On `Upgraded`, replaces this process with the new `decide`, and gives it these arguments."""
    variables = dict(os.environ)
    try:
        yield
    except Upgraded:
        print("decide was installed anew, so it restarts.", flush=True)
        os.execve(sys.argv[0], [sys.argv[0], *arguments], variables)


class InstallationWatch:
    """Watches the `decide` program's file, which every installer writes anew."""

    def __init__(self) -> None:
        self._program = Path(sys.argv[0]).absolute()
        self._at_start = self._stamp()
        self._last_seen = self._at_start
        self._last_seen_since = time.monotonic()

    def has_changed(self) -> bool:
        """True once another installation is in place, and works."""
        if (stamp := self._stamp()) != self._last_seen:
            self._last_seen = stamp
            self._last_seen_since = time.monotonic()
        if (
            stamp in (None, self._at_start)
            or time.monotonic() - self._last_seen_since < _SETTLES_IN
        ):
            return False
        self._last_seen_since = time.monotonic()
        with contextlib.suppress(OSError):
            return subprocess.run(_TRIAL, capture_output=True).returncode == 0
        return False

    def _stamp(self) -> tuple[int, int] | None:
        with contextlib.suppress(OSError):
            stat = self._program.stat()
            return stat.st_ino, stat.st_mtime_ns
        return None
