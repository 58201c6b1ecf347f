"""Counts the members of indexes, in Redis and in the archive together."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from decide.store import keys
from decide.store.archive import access, markers
from decide.store.archive.access import State
from decide.store.decisions import indexes
from decide.store.decisions.ways import Span
from decide.store.server.client import Redis

if TYPE_CHECKING:
    from decide.store.archive.sql.database import Session

_TRIES = 5


async def at_most(client: Redis, names: Sequence[str], span: Span) -> dict[str, int]:
    """A quick upper bound for each index, from Redis alone. For a whole index it is exact.

    The archive's part of the index of one piece of work is not known, and is taken to be one.
    """
    if not names:
        return {}
    async with client.pipeline() as pipe:
        for key in names:
            pipe.zlexcount(key, span.low, span.high)
        pipe.hmget(keys.ARCHIVED_SIZES, list(map(markers.field_of_key, names)))
        *live, archived = await pipe.execute()
    return {
        key: count + (int(more or 0) if indexes.has_archived_size(key) else 1)
        for key, count, more in zip(names, live, archived, strict=True)
    }


async def exactly(client: Redis, names: Sequence[str], span: Span) -> dict[str, int]:
    """The size of each index. Only a part of an index has to be counted in the archive."""
    if span.is_whole and all(map(indexes.has_archived_size, names)):
        return await at_most(client, names, span)
    for _ in range(_TRIES):  # It is exact unless records move during every one of these.
        async with client.pipeline() as pipe:
            for key in names:
                pipe.zlexcount(key, span.low, span.high)
            *live, in_both, fields = (
                await pipe.smembers(keys.IN_BOTH).hgetall(keys.ARCHIVE).execute()
            )
        state, found = State.parse(fields), dict(zip(names, live, strict=True))
        archived = list(filter(indexes.may_be_archived, names))
        if not (archived and state.newest and span.low[1:] <= f"{state.newest}~"):
            break
        counts = await access.read(client, partial(_archived, archived, span, in_both))
        found |= {key: found[key] + count for key, count in counts.items()}
        if await client.smembers(keys.IN_BOTH) <= in_both and await access.state(client) == state:
            break
    return found


def _archived(names: list[str], span: Span, in_both: set[str], sql: "Session") -> dict[str, int]:
    return {key: sql.indexes.count(key, span, but=in_both) for key in names}
