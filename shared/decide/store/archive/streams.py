"""Reads a stream whose older entries may have moved from Redis to the archive."""

import time

from decide.domain import limits
from decide.store import keys
from decide.store.archive import access
from decide.store.server.client import Redis, StreamEntry

Position = tuple[int, int]

START: Position = (-1, 0)
END: Position = (2**62, 0)


def position(entry_id: str) -> Position:
    milliseconds, _, number = entry_id.partition("-")
    return int(milliseconds), int(number or 0)


async def moved_up_to(client: Redis, key: str) -> str | None:
    """The ID of the last entry that has left Redis. Ask after reading Redis, to miss none."""
    return await client.hget(keys.ARCHIVED_STREAMS, key)


async def oldest_first(client: Redis, key: str, after: str, limit: int) -> list[StreamEntry]:
    entries = await client.xrange(key, f"({after}", "+", limit)
    moved = await moved_up_to(client, key)
    if moved is None or position(after) >= position(moved):
        return entries
    low = position(after)
    high = position(moved)
    old = await access.read_saved(client, lambda sql: sql.streams.between(key, low, high, limit))
    return old or entries


async def newest_first(
    client: Redis, key: str, before: str | None, limit: int
) -> tuple[list[StreamEntry], int]:
    """A page of a mailbox or a log, and how many entries that has in all."""
    since = mail_cutoff(time.time())
    async with client.pipeline() as pipe:
        pipe.xrevrange(key, f"({before}" if before else "+", "-", limit).xlen(key)
        entries, total, moved = await pipe.hget(keys.ARCHIVED_STREAMS, key).execute()
    if moved is None or position(moved) <= since:
        return entries, total
    end = position(moved)
    remaining = limit - len(entries)
    oldest_read = entries[-1][0] if entries else before
    milliseconds, number = position(oldest_read or str(END[0]))
    high = min(end, (milliseconds, number - 1))

    def read(sql: "access.Session") -> tuple[list[StreamEntry], int]:
        page = sql.streams.between(key, since, high, remaining, newest=True)
        return page, sql.streams.count(key, since, end)

    old, count = await access.read_saved(client, read)
    return entries + old, total + count


def mail_cutoff(now: float) -> Position:
    """Mail up to here has expired."""
    return int((now - limits.MAIL_RETENTION) * 1000), 0
