"""Remembers the person's Away switch on this machine, for hooks that cannot reach the service."""

import contextlib
import time

from decide.settings import home

_FILE = "away.json"
_TRUSTED_FOR = 3600
"""Seconds. A service that has been gone for longer was probably stopped, and is not waited for."""


def remember(is_away: bool) -> None:
    with contextlib.suppress(OSError):
        if home.read(_FILE).get("away") == is_away:
            (home.folder() / _FILE).touch()
        else:
            home.write(_FILE, {"away": is_away})


def was_on() -> bool:
    """Whether the switch was on when the service was last heard from, and that was not long ago."""
    files = [home.folder() / name for name in (_FILE, home.SERVICE, home.LOGIN)]
    heard_at = max((file.stat().st_mtime for file in files if file.exists()), default=0)
    is_recent = time.time() - heard_at < _TRUSTED_FOR
    return is_recent and bool(home.read(_FILE).get("away", True))  # People start as away.
