"""The one place that fetches decisions by their IDs, from Redis or else from the archive.

An index, an event or another decision may name a decision that is not there, for example after a
failover or a deletion by hand. Every function here leaves such a one out, and callers expect that.
"""

from collections.abc import AsyncIterator, Iterable, Sequence

from decide.domain.model.decision import Decision
from decide.domain.model.events import Event
from decide.domain.model.team import Visibility
from decide.domain.stored import Pointer
from decide.store import keys
from decide.store.archive import evicted
from decide.store.archive.rows import DecisionRow
from decide.store.decisions import indexes, records
from decide.store.server.client import Redis

_AT_ONCE = 100


async def get(client: Redis, decision_id: str) -> Decision | None:
    live = await records.get(client, Decision, decision_id)
    return live or (await _anywhere(client, Decision, [decision_id])).get(decision_id)


async def get_safely(client: Redis, decision_id: str) -> Decision | None:
    """The decision, once it is on enough replicas that a failover cannot undo it."""
    return await records.get_safely(client, Decision, decision_id) or await get(client, decision_id)


async def by_id(client: Redis, ids: Iterable[str]) -> dict[str, Decision]:
    """Those of these decisions that exist, in the order in which they are named."""
    wanted = list(dict.fromkeys(ids))
    decisions = await in_redis(client, wanted)
    decisions |= await _anywhere(client, Decision, [e for e in wanted if e not in decisions])
    return {each: decisions[each] for each in wanted if each in decisions}


async def in_redis(client: Redis, ids: Iterable[str]) -> dict[str, Decision]:
    """The same, without those that have left Redis. Every pending decision is among them."""
    wanted = list(ids)
    decisions = []
    for start in range(0, len(wanted), _AT_ONCE):
        decisions += await records.get_many(client, Decision, wanted[start : start + _AT_ONCE])
    return {each.id: each for each in decisions}


async def _anywhere(client: Redis, table: type[records.R], ids: list[str]) -> dict[str, records.R]:
    if not ids:
        return {}
    loaded = await evicted.load(client, [(table, each) for each in ids])
    archived = await evicted.fetch(client, loaded.maybe_evicted)
    fetched = [records.decode(table, each) for each in loaded.in_redis.values()]
    fetched += [each for each in archived.records.values() if isinstance(each, table)]
    return {each.id: each for each in fetched}


async def by_pointer(client: Redis, names: list[str]) -> dict[str, Decision]:
    """For each of these pointers that exists, the decision that it leads to."""
    pointers = (await _anywhere(client, Pointer, names)).values()
    decisions = await by_id(client, (each.decision_id for each in pointers))
    return {e.id: decisions[e.decision_id] for e in pointers if e.decision_id in decisions}


async def row_if_evicted(client: Redis, decision_id: str) -> DecisionRow | None:
    """The archive's row of a decision that is not in Redis."""
    loaded = await evicted.load(client, [(Decision, decision_id)])
    return (await evicted.fetch(client, loaded.maybe_evicted)).rows.get(decision_id)


async def pending(client: Redis, project: str | None = None) -> AsyncIterator[Decision]:
    """Every pending decision, or those of one project. The empty name stands for no project."""
    prefix = "" if project is None else indexes.project_prefix(project)
    start = f"({prefix}"
    end = f"({prefix}~" if prefix else "+"
    while members := await client.zrangebylex(indexes.PENDING, start, end, 0, _AT_ONCE):
        ids = [each.partition(" ")[2] for each in members]
        for decision in (await in_redis(client, ids)).values():
            if decision.status == "pending":
                yield decision
        start = f"({members[-1]}"


async def hidden_among(
    client: Redis, visibility: Visibility, ids: Iterable[str | None]
) -> set[str]:
    """Those of these IDs whose decisions the caller may not see."""
    decisions = await by_id(client, filter(None, ids)) if visibility.hidden else {}
    return {each.id for each in decisions.values() if not visibility.sees(each)}


async def asked_while_waiting(client: Redis) -> list[str]:
    return await client.zrange(indexes.WHILE_WAITING, 0, -1)


async def events_of(client: Redis, decision_id: str) -> list[Event]:
    history = await client.lrange(keys.history(decision_id), 0, -1)
    if not history:
        row = await row_if_evicted(client, decision_id)
        # With no row, a command may just have brought it back.
        history = row.history if row else await client.lrange(keys.history(decision_id), 0, -1)
    return list(map(Event.parse, history))


async def revisions(client: Redis, ids: Sequence[str]) -> dict[str, int]:
    """How many events each has had, or 0 if it has left Redis. It is far cheaper than fetching."""
    async with client.pipeline(transaction=False) as pipe:
        for each in ids:
            pipe.llen(keys.history(each))
        return dict(zip(ids, await pipe.execute(), strict=True))
