"""Reads the stream of all events by position, for readers that acknowledge nothing."""

from typing import NamedTuple

from decide.domain.model.events import Event
from decide.store import keys
from decide.store.archive import streams
from decide.store.server.client import Fields, Redis
from decide.store.server.connection import LONGEST_BLOCK_MS

_BATCH = 500


class Batch(NamedTuple):
    events: list[tuple[str, Event]]
    """Each with its position."""
    position: str
    """Where to read on from. It is unchanged if there was nothing new."""


def parsed(fields: Fields) -> Event | None:
    """The event in an entry, or None if it holds none. The notifier dead-letters those."""
    try:
        return Event.parse(fields["json"])
    except (KeyError, ValueError):
        return None


async def latest_position(client: Redis) -> str:
    last = await client.xrevrange(keys.EVENTS, count=1)
    return last[0][0] if last else "0-0"


async def wait_after(client: Redis, position: str) -> Batch | None:
    """The events after a position, blocking briefly. None if some of them have left Redis."""
    async with client.pipeline(transaction=False) as pipe:
        pipe.xread({keys.EVENTS: position}, _BATCH, LONGEST_BLOCK_MS)
        reply, moved = await pipe.hget(keys.ARCHIVED_STREAMS, keys.EVENTS).execute()
    if moved and streams.position(position) < streams.position(moved):
        return None
    entries = reply[0][1] if reply else []
    events = [(name, event) for name, fields in entries if (event := parsed(fields))]
    return Batch(events, entries[-1][0] if entries else position)
