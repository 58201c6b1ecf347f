"""What command handlers need besides the records, read once for each batch of commands."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from decide.store import keys
from decide.store.decisions import indexes
from decide.store.server import pauses
from decide.store.server.client import Redis
from decide.store.server.connection import as_seconds


class BatchContext(NamedTuple):
    now: float
    roster_version: str | None
    pending: Counter[str]
    """How many questions each asker has pending."""
    graph_version: str | None


async def read(client: Redis, askers: Sequence[str]) -> BatchContext:
    """Reads the context in one round trip. Raises `Paused` while the store is paused."""
    async with client.pipeline(transaction=False) as pipe:
        for name in askers:
            pipe.zcard(indexes.pending_from(name))
        pipe.mget(keys.ROSTER_VERSION, keys.GRAPH_VERSION, *pauses.KEYS).time()
        *counts, (roster, graph, *pause), time = await pipe.execute()
    pauses.check(*pause)
    pending = Counter(dict(zip(askers, counts, strict=True)))
    return BatchContext(as_seconds(time), roster, pending, graph)
