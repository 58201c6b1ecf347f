"""The one place that fetches decisions to show them or act on them.

An index, an event or another decision may name a decision that is not there, for example after a
failover or a deletion by hand. Every function here leaves such a one out, and callers expect that.
"""

from collections.abc import AsyncIterator, Iterable, Sequence

from decide.domain.model.decision import Decision
from decide.domain.model.events import Event
from decide.domain.model.team import Sight
from decide.store import keys
from decide.store.decisions import indexes, records
from decide.store.server.client import Redis

_STEP = 200


async def get(client: Redis, decision_id: str) -> Decision | None:
    return await records.get(client, Decision, decision_id)


async def get_safely(client: Redis, decision_id: str) -> Decision | None:
    """The decision, once it is on enough replicas that a failover cannot undo it."""
    return await records.get_safely(client, Decision, decision_id)


async def by_id(client: Redis, ids: Iterable[str]) -> dict[str, Decision]:
    """Those of these decisions that exist, in the order in which they are named."""
    found = await records.get_many(client, Decision, list(dict.fromkeys(ids)))
    return {each.id: each for each in found}


async def that_may_hold(client: Redis, ids: Sequence[str], words: Sequence[str]) -> list[Decision]:
    """These decisions, without any that certainly lacks one of the lower-case words."""
    # In ASCII JSON a plain word stands unescaped, so most records are ruled out with no parsing.
    plain = [word for word in words if word.isalnum()]
    found = []
    for stored in await records.get_undecoded(client, Decision, ids):
        if plain and stored.isascii():
            lowered = stored.lower()
            if not all(word in lowered for word in plain):
                continue
        found.append(records.decode(Decision, stored))
    return found


async def in_index(client: Redis, key: str) -> AsyncIterator[Decision]:
    """Every decision of an index, read in steps."""
    start = "-"
    while members := await client.zrangebylex(key, start, "+", 0, _STEP):
        for each in (await by_id(client, map(indexes.id_in, members))).values():
            yield each
        start = f"({members[-1]}"


async def hidden_among(client: Redis, sight: Sight, ids: Iterable[str | None]) -> set[str]:
    """Those of these IDs whose decisions the caller may not see."""
    found = await by_id(client, filter(None, ids)) if sight.hidden else {}
    return {each.id for each in found.values() if not sight.sees(each)}


async def ids_in(client: Redis, key: str, most: int = 0) -> list[str]:
    """The IDs at the start of an index, or with no limit all of them."""
    return [indexes.id_in(each) for each in await client.zrange(key, 0, most - 1)]


async def events_of(client: Redis, decision_id: str) -> list[Event]:
    return [Event.parse(each) for each in await client.lrange(keys.history(decision_id), 0, -1)]


async def revisions(client: Redis, ids: Sequence[str]) -> dict[str, int]:
    """How many events each decision has had. This is far cheaper than fetching them."""
    async with client.pipeline(transaction=False) as pipe:
        for each in ids:
            pipe.llen(keys.history(each))
        return dict(zip(ids, await pipe.execute(), strict=True))
