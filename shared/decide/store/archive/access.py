"""Runs functions on the archive's database, in a thread. Any failure raises `ArchiveDown`."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Protocol, TypeVar

from decide.domain.errors import ArchiveDown, BadSettings
from decide.settings.environment import archive_url
from decide.store import keys
from decide.store.archive import changes
from decide.store.operations import heartbeats
from decide.store.server.client import Redis

if TYPE_CHECKING:  # SQLAlchemy is imported lazily. Other modules annotate with "access.Session".
    from decide.store.archive.sql.database import Database
    from decide.store.archive.sql.database import Session as Session

T = TypeVar("T")

TIMEOUT = 30.0
SHORT_TIMEOUT = 2.0
"""For a read that holds up other work, or that a page can do without."""

_CATCH_UP_TIMEOUT = 10.0
_SKIP_AFTER_A_TIMEOUT = 5.0

_skip_until = 0.0
_databases: dict[str, "Database"] = {}


def _open() -> "Database":
    try:
        url = archive_url()
    except BadSettings as error:
        raise ArchiveDown(str(error)) from None
    # SQLAlchemy takes half a second to import, and many processes never need it.
    from decide.store.archive.sql.database import Database

    return _databases.get(url) or _databases.setdefault(url, Database(url))


async def warm_up(client: Redis) -> None:
    """Imports the database's libraries once a record has left Redis, before a command needs it."""
    if not _databases and await client.zscore(keys.POSITIONS, "evicted"):
        with contextlib.suppress(ArchiveDown):
            await asyncio.to_thread(_open)


def close() -> None:
    while _databases:
        _databases.popitem()[1].close()


async def run(work: Callable[["Database"], T], timeout: float | None = TIMEOUT) -> T:
    global _skip_until
    if time.monotonic() >= _skip_until:
        if not _databases:
            await asyncio.to_thread(_open)  # The import does not count towards the timeout.
        try:
            async with asyncio.timeout(timeout):
                return await asyncio.to_thread(lambda: work(_open()))
        except TimeoutError:  # For a while, other callers fail at once and do not wait in vain.
            _skip_until = time.monotonic() + _SKIP_AFTER_A_TIMEOUT
    raise ArchiveDown("The archive does not answer in time.")


async def write(work: Callable[["Session"], T], expected_writes: int | None = None) -> T:
    """Commits one transaction. With `expected_writes`, it fails if another came in between."""
    return await run(lambda database: database.write(work, expected_writes), timeout=None)


async def read_saved(client: Redis, work: Callable[["Session"], T], timeout: float = TIMEOUT) -> T:
    """Reads what has been saved so far. That is enough for anything that has left Redis."""
    store_id = await client.get(keys.STORE_ID)
    saved = (await changes.positions(client)).saved
    return await run(lambda database: database.read(work, store_id, saved), timeout)


async def read(client: Redis, work: Callable[["Session"], T], timeout: float = TIMEOUT) -> T:
    """Reads once every change made so far is saved, so that a caller sees its own writes."""
    await catch_up(client, timeout)
    return await read_saved(client, work, timeout)


async def catch_up(client: Redis, timeout: float = TIMEOUT) -> None:
    """Waits until the archive has every change made so far."""
    wanted, saved = await changes.positions(client)
    if saved >= wanted:
        return
    await client.publish(keys.SAVE_WANTED, "")
    # An empty read, to fail at once if the archive is down.
    await read_saved(client, lambda _: None, max(timeout, SHORT_TIMEOUT))
    if not await heartbeats.alive(client, "archive"):
        raise ArchiveDown("The archive is behind, since no `decide worker archive` is running.")
    started = time.monotonic()
    while (await changes.positions(client)).saved < wanted:
        waited = time.monotonic() - started
        if waited > min(timeout, _CATCH_UP_TIMEOUT):
            raise ArchiveDown("The archive is behind, so this could be incomplete. Try again.")
        await asyncio.sleep(0.002 + waited / 10)


class _HasAnId(Protocol):
    @property
    def id(self) -> str: ...


Item = TypeVar("Item", bound=_HasAnId)


async def read_unchecked(work: Callable[["Session"], T]) -> T:
    """Reads whatever the archive holds, for a job that has compared the two stores itself."""
    return await run(lambda database: database.read(work))


async def pages(page_after: Callable[["Session", str], list[Item]]) -> AsyncIterator[list[Item]]:
    """Reads a whole table in the order of its IDs. `page_after` gives the rows after an ID."""
    last_id = ""
    while page := await read_unchecked(lambda sql: page_after(sql, last_id)):  # noqa: B023
        yield page
        last_id = page[-1].id
