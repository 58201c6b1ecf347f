"""Inspects Redis's data folder, if it is on this host. DECIDE_REDIS_FOLDER names it."""

import shutil
from pathlib import Path

from decide.settings.environment import environment

DAMAGED = "damaged-"
"""The prefix of each folder in which `decide up` keeps a copy of a damaged append-only log."""

_LEAST_FREE_DISK = 64 << 20


def folder() -> Path | None:
    named = environment().redis_folder
    return Path(named) if named else None


def damaged_copies() -> list[Path]:
    path = folder()
    return sorted(path.glob(f"{DAMAGED}*")) if path else []


def is_disk_full(path: Path | None) -> bool:
    return path is not None and shutil.disk_usage(path).free < _LEAST_FREE_DISK


def full_disk() -> str | None:
    """A sentence that names Redis's disk, if that is full. Redis exits when a write to it fails."""
    path = folder()
    if is_disk_full(path):
        return f"The disk that holds {path} is full, so Redis cannot store anything. Free some."
    return None
