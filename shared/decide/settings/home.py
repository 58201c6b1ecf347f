"""Reads and writes the credentials and the service's address in the data folder."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from decide.domain.errors import BadSettings
from decide.settings import data_folder

SERVICE = "service.json"
"""Written by `decide up`: its address, its Redis and its credentials."""
LOGIN = "login.json"
"""Written by `decide login`: a remote service's address and credentials."""
AT_LOGIN = "at-login.json"
"""Written by `decide up --at-login`: the variables of its terminal, which the service gets."""
LOG = "decide.log"
_SERVING = "serving.lock"
"""Locked for as long as the port in `SERVICE` is the service's. A kill releases the lock too."""


def folder() -> Path:
    return Path(data_folder.path())


def settings_folder() -> Path:
    """DECIDE_SETTINGS, or else `settings` in Gas Town's root (GT_ROOT) or in the data folder."""
    if chosen := os.environ.get("DECIDE_SETTINGS"):
        return Path(chosen).expanduser().absolute()
    gas_town_root = os.environ.get("GT_ROOT")
    return (Path(gas_town_root).expanduser().absolute() if gas_town_root else folder()) / "settings"


def read(name: str) -> dict[str, Any]:
    path = folder() / name
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise BadSettings(f"{path} cannot be read ({error}). Mend it or delete it.") from None


def how_to_start() -> str:
    """Advice for when the data folder's service is not running."""
    if (folder() / AT_LOGIN).exists():
        return f"Run `decide up --at-login`. If it has failed, {folder() / LOG} says why."
    return "Run `decide up`."


def is_serving() -> bool:
    """Whether the service that `decide up` started still holds its port."""
    try:
        with (folder() / _SERVING).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


@contextmanager
def serving() -> Iterator[int]:
    """Takes the lock that `is_serving` tests, and yields its file descriptor.

    The lock is held for as long as any process has that descriptor open.
    """
    with (folder() / _SERVING).open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield lock.fileno()


def write(name: str, content: dict[str, Any]) -> None:
    write_privately(folder() / name, json.dumps(content, indent=2) + "\n")


def write_privately(path: Path, text: str) -> None:
    """Replaces a file in one step, readable by its owner alone."""
    import tempfile

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        draft.touch(0o600)
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
