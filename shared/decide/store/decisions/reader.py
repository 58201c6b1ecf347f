"""The one place that fetches decisions to show them or act on them, from Redis or the archive.

An index, an event or another decision may name a decision that is not there, for example after a
failover or a deletion by hand. Every function here leaves such a one out, and callers expect that.
"""

from collections.abc import AsyncIterator, Iterable, Sequence

from decide.domain.model.decision import Decision
from decide.domain.model.events import Event
from decide.domain.model.team import Sight
from decide.store import keys
from decide.store.archive import markers, stored
from decide.store.archive.rows import Trail
from decide.store.decisions import indexes, records, searching
from decide.store.server.client import Redis

_STEP = 100


async def get(client: Redis, decision_id: str) -> Decision | None:
    live = await records.get(client, Decision, decision_id)
    return live or (await by_id(client, [decision_id])).get(decision_id)


async def get_safely(client: Redis, decision_id: str) -> Decision | None:
    """The decision, once it is on enough replicas that a failover cannot undo it."""
    return await records.get_safely(client, Decision, decision_id) or await get(client, decision_id)


async def _undecoded(client: Redis, ids: Sequence[str]) -> list[str]:
    values = await client.mget([keys.record((Decision, each)) for each in ids]) if ids else []
    found = dict(zip(ids, values, strict=True))
    if missing := [(Decision, name) for name, value in found.items() if value is None]:
        elsewhere = await stored.anywhere(client, missing)
        found |= {name: each.row.stored for (_, name), each in elsewhere.items()}
    return list(filter(None, found.values()))


async def by_id(client: Redis, ids: Iterable[str]) -> dict[str, Decision]:
    """Those of these decisions that exist, in the order in which they are named."""
    return {each.id: each for each in await that_may_hold(client, list(dict.fromkeys(ids)), ())}


async def live(client: Redis, ids: Iterable[str]) -> dict[str, Decision]:
    """The same, without those in the archive. Every pending decision is among them."""
    return {each.id: each for each in await records.get_many(client, Decision, list(ids))}


async def that_may_hold(client: Redis, ids: Sequence[str], words: Sequence[str]) -> list[Decision]:
    """These decisions, without any that certainly lacks one of the lower-case words."""
    found = []
    for start in range(0, len(ids), _STEP):
        likely = await _undecoded(client, ids[start : start + _STEP])
        found += [records.decode(Decision, e) for e in likely if searching.may_hold(e, words)]
    return found


async def archived_trails(client: Redis, ids: Sequence[str]) -> dict[str, Trail]:
    """The history, deliveries and attention of those of these decisions that are archived."""
    refs = [(Decision, each) for each in ids]
    marked = [
        ref for ref, marker in zip(refs, await markers.of(client, refs), strict=True) if marker
    ]
    found = await stored.anywhere(client, marked)
    return {name: e.row.parsed_trail() for (_, name), e in found.items() if e.is_archived}


async def in_index(client: Redis, key: str) -> AsyncIterator[Decision]:
    """Every decision in the part of an index that Redis holds, read in steps."""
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
    if not (history := await client.lrange(keys.history(decision_id), 0, -1)):
        trail = (await archived_trails(client, [decision_id])).get(decision_id)
        # With no trail, a command may just have brought it back.
        history = trail.history if trail else await client.lrange(keys.history(decision_id), 0, -1)
    return list(map(Event.parse, history))


async def revisions(client: Redis, ids: Sequence[str]) -> dict[str, int]:
    """How many events each has had, or 0 if it is archived. This is far cheaper than fetching."""
    async with client.pipeline(transaction=False) as pipe:
        for each in ids:
            pipe.llen(keys.history(each))
        return dict(zip(ids, await pipe.execute(), strict=True))
