"""A SQLite key-value cache of models' replies, and of which tracked decisions were saved."""

import contextlib
import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from decide.domain import limits
from decide.domain.errors import BadSettings
from decide.settings import home

_FILE = "tracking-cache.sqlite"
_EXPIRY = 90 * limits.DAY
"""An entry is deleted when it has not been used for this long."""


class Cache:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        """Returns the cached values by key, omitting missing keys, and renews their expiry."""
        key_is_wanted = "key IN (SELECT value FROM json_each(?))"
        wanted = json.dumps(list(keys))
        self._database.execute(
            f"UPDATE entries SET used = ? WHERE {key_is_wanted}", (time.time(), wanted)
        )
        rows = self._database.execute(
            f"SELECT key, value FROM entries WHERE {key_is_wanted}", (wanted,)
        )
        return {key: json.loads(value) for key, value in rows}

    def put(self, values: Mapping[str, Any]) -> None:
        self._database.execute(
            "REPLACE INTO entries SELECT key, value, ? FROM json_each(?)",
            (time.time(), json.dumps({key: json.dumps(each) for key, each in values.items()})),
        )


@contextlib.contextmanager
def opened() -> Iterator[Cache]:
    path = home.folder() / _FILE
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(0o600)
    except OSError as error:
        raise BadSettings(f"{path} cannot be written ({error.strerror}).") from None
    try:
        with contextlib.closing(sqlite3.connect(path, 30, isolation_level=None)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS entries (key PRIMARY KEY, value, used)")
            database.execute("DELETE FROM entries WHERE used < ?", (time.time() - _EXPIRY,))
            yield Cache(database)
    except sqlite3.Error as error:
        raise BadSettings(f"{path} cannot be used ({error}). It is safe to delete.") from None
