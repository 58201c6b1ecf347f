"""The one place that fetches decisions by their IDs, from Redis or else from the archive.

An index, an event or another decision may name a decision that is not there, for example after a
failover or a deletion by hand. Every function here leaves such a one out, and callers expect that.
"""

from collections.abc import AsyncIterator, Iterable, Sequence

from decide.domain.model.decision import ID_PREFIX, Decision
from decide.domain.model.events import Event
from decide.domain.model.team import Visibility
from decide.domain.stored import Pointer
from decide.store import keys
from decide.store.archive import evicted
from decide.store.archive.rows import DecisionRow
from decide.store.decisions import indexes, records
from decide.store.server.client import Redis

_BATCH_SIZE = 100


async def get(client: Redis, decision_id: str) -> Decision | None:
    live = await records.get(client, Decision, decision_id)
    return live or (await _from_either_store(client, Decision, [decision_id])).get(decision_id)


async def get_safely(client: Redis, decision_id: str) -> Decision | None:
    """The decision, once it is on enough replicas that a failover cannot undo it."""
    return await records.get_safely(client, Decision, decision_id) or await get(client, decision_id)


async def by_id(client: Redis, ids: Iterable[str]) -> dict[str, Decision]:
    """The decisions with these IDs, in the same order."""
    wanted = list(dict.fromkeys(ids))
    decisions = await in_redis(client, wanted)
    missing = [name for name in wanted if name not in decisions]
    decisions |= await _from_either_store(client, Decision, missing)
    return {name: decisions[name] for name in wanted if name in decisions}


async def in_redis(client: Redis, ids: Iterable[str]) -> dict[str, Decision]:
    """Like `by_id`, but skips evicted decisions. A pending decision is never evicted."""
    wanted = list(ids)
    decisions = []
    for start in range(0, len(wanted), _BATCH_SIZE):
        decisions += await records.get_many(client, Decision, wanted[start : start + _BATCH_SIZE])
    return {decision.id: decision for decision in decisions}


async def _from_either_store(
    client: Redis, table: type[records.R], ids: list[str]
) -> dict[str, records.R]:
    if not ids:
        return {}
    loaded = await evicted.load(client, [(table, record_id) for record_id in ids])
    archived = await evicted.fetch(client, loaded.maybe_evicted)
    fetched = [records.decode(table, stored) for stored in loaded.in_redis.values()]
    fetched += [record for record in archived.records.values() if isinstance(record, table)]
    return {record.id: record for record in fetched}


async def by_pointer(client: Redis, names: list[str]) -> dict[str, Decision]:
    """For each of these pointers that exists, the decision that it leads to."""
    pointers = await _from_either_store(client, Pointer, names)
    targets = {name: pointer.decision_id for name, pointer in pointers.items()}
    decisions = await by_id(client, targets.values())
    return {name: decisions[target] for name, target in targets.items() if target in decisions}


async def row_if_evicted(client: Redis, decision_id: str) -> DecisionRow | None:
    """The archive's row of a decision that is not in Redis."""
    loaded = await evicted.load(client, [(Decision, decision_id)])
    return (await evicted.fetch(client, loaded.maybe_evicted)).rows.get(decision_id)


async def pending(client: Redis, project: str | None = None) -> AsyncIterator[Decision]:
    """Every pending decision, or those of one project. The empty name stands for no project."""
    prefix = "" if project is None else indexes.project_prefix(project)
    start = f"({prefix}"
    end = f"({prefix}~" if prefix else "+"
    while members := await client.zrangebylex(indexes.PENDING, start, end, 0, _BATCH_SIZE):
        ids = [member.partition(" ")[2] for member in members]
        for decision in (await in_redis(client, ids)).values():
            if decision.status == "pending":
                yield decision
        start = f"({members[-1]}"


async def hidden_among(
    client: Redis, visibility: Visibility, ids: Iterable[str | None]
) -> set[str]:
    """The IDs, among these, of the decisions that the caller may not see."""
    if not visibility.hidden:
        return set()
    wanted = {name for name in ids if name and name.startswith(ID_PREFIX)}
    # One that has been erased may have been private.
    decisions = await by_id(client, wanted)
    return wanted - {decision.id for decision in decisions.values() if visibility.sees(decision)}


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
    """Each decision's number of events, or 0 if it was evicted. Far cheaper than fetching it."""
    async with client.pipeline(transaction=False) as pipe:
        for decision_id in ids:
            pipe.llen(keys.history(decision_id))
        return dict(zip(ids, await pipe.execute(), strict=True))
