"""Runs a piece of work on the archive's database, in a thread. Any failure is an `ArchiveDown`."""

import asyncio
import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from decide.domain.errors import ArchiveDown
from decide.settings.environment import archive_url
from decide.store import keys
from decide.store.archive.rows import Pairing
from decide.store.server.client import Fields, Redis

if TYPE_CHECKING:
    from decide.store.archive.sql.database import Database, Session

T = TypeVar("T")

PATIENCE = 30.0
_REST_AFTER_A_TIMEOUT = 5.0
_resting_until = 0.0
_opened: dict[str, "Database"] = {}


class State(NamedTuple):
    """What Redis knows of its archive."""

    pairing: Pairing | None
    newest: str
    """No archived record has changed later than this index stamp."""

    @classmethod
    def parse(cls, fields: Fields) -> "State":
        pairing = Pairing(fields["id"], int(fields["writes"])) if "id" in fields else None
        return cls(pairing, fields.get("newest", ""))


async def state(client: Redis) -> State:
    return State.parse(await client.hgetall(keys.ARCHIVE))


def _open(url: str) -> "Database":
    # SQLAlchemy takes half a second to import, and many processes never need it.
    from decide.store.archive.sql.database import Database

    return _opened.setdefault(url, Database(url))


async def warm_up(client: Redis) -> None:
    """Imports the database's libraries once there is an archive, before a command needs them."""
    if not _opened and (url := archive_url()) and (await state(client)).newest:
        with contextlib.suppress(ArchiveDown):
            await asyncio.to_thread(_open, url)


def is_yet_to_be_made() -> bool:
    """A new SQLite file is made only when there is something to put in it."""
    url = archive_url() or ""
    file = Path(url.removeprefix("sqlite:///"))
    return url.startswith("sqlite:///") and os.access(file.parent, os.W_OK) and not file.exists()


def close() -> None:
    while _opened:
        _opened.popitem()[1].close()


async def on_the_database(work: Callable[["Database"], T], patience: float | None = PATIENCE) -> T:
    global _resting_until
    if not (url := archive_url()):
        raise ArchiveDown("This needs the archive, and DECIDE_ARCHIVE_URL is not set here.")
    if time.monotonic() >= _resting_until:
        try:
            database = _opened.get(url) or await asyncio.to_thread(_open, url)
            async with asyncio.timeout(patience):
                return await asyncio.to_thread(work, database)
        except TimeoutError:  # For a while, nobody else is kept waiting in vain.
            _resting_until = time.monotonic() + _REST_AFTER_A_TIMEOUT
    raise ArchiveDown("The archive does not answer in time.")


async def read(client: Redis, work: Callable[["Session"], T], patience: float = PATIENCE) -> T:
    """Reads in one transaction, having checked that this is the archive which Redis expects."""
    pairing = (await state(client)).pairing
    return await on_the_database(lambda database: database.read(pairing, work), patience)
