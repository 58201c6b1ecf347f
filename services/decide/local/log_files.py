"""The log files in the data folder: the background service's, and Redis's."""

import contextlib
import os
import shutil
from pathlib import Path

from decide.settings import home

_MAX_BYTES = 5 * 2**20


def path() -> Path:
    return home.folder() / home.LOG


def take_over_the_output() -> None:
    """Sends this process's stdout and stderr, and so its children's, to the log."""
    log = os.open(path(), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    for descriptor in (1, 2):
        os.dup2(log, descriptor)
    os.close(log)


def rotate() -> None:
    """Copies each log that is too long to NAME.1, and empties it. Its writers keep it open."""
    for log in (path(), home.folder() / "redis" / "server.log"):
        with contextlib.suppress(OSError):
            if log.stat().st_size > _MAX_BYTES:
                try:
                    shutil.copyfile(log, f"{log}.1")
                finally:
                    os.truncate(log, 0)  # Even if the disk is too full for the copy.


def read() -> str:
    with contextlib.suppress(FileNotFoundError):
        return path().read_text(errors="replace")
    return ""
