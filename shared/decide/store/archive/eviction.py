"""Evicts records: deletes from Redis those that the archive has, and no pending question needs.

The candidates are a sorted set of keys. Every commit adds the keys that it wrote, each scored by
the commit's position, which is its time in microseconds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic_core import to_json

from decide.domain.model.decision import Decision
from decide.domain.stored import Pointer, Record, Work
from decide.store import keys
from decide.store.archive import changes, evicted, redis_copies
from decide.store.archive.rows import has_notices_due
from decide.store.decisions import reader, records
from decide.store.decisions.records import DamagedRecord
from decide.store.notices import delivery_fields, outbox
from decide.store.queues import consumer
from decide.store.server.client import Redis
from decide.store.server.connection import now
from decide.store.server.scripts import script

_CANDIDATES_READ = 1000
_BATCH_SIZE = 200
"""Records in one script. Redis serves nobody else meanwhile."""


@dataclass
class _Plan:
    """What to do with some candidates.

    A candidate that is neither deleted nor postponed has to stay until its next change, as a
    pending question does. It is only taken off the list, since that change will put it back.
    """

    deletions: dict[str, list[tuple[str, ...]]] = field(default_factory=dict)
    """For each candidate that is evicted, the Redis commands that delete it."""
    postponed: set[str] = field(default_factory=set)
    """The candidates that must stay for now, and that a later sweep looks at again."""
    for_the_bloom_filter: list[str] = field(default_factory=list)
    """The evicted keys that a later command must look for in the archive."""


async def sweep(client: Redis, after: int, before: float) -> int | None:
    """Evicts some of what last changed after a position and before a time.

    Returns the position to go on from, or None if it has reached the end.
    """
    last = min(int(before * 1e6), (await changes.positions(client)).saved)
    candidates = await _candidates(client, after, last, _CANDIDATES_READ)
    has_more = len(candidates) == _CANDIDATES_READ
    if has_more:  # Many keys share a position, and the next step starts after this one.
        last = int(candidates[-1][1])
        candidates = await _candidates(client, after, last, -1)
    for start in range(0, len(candidates), _BATCH_SIZE):
        await _evict(client, dict(candidates[start : start + _BATCH_SIZE]))
    return last if has_more else None


async def _candidates(client: Redis, after: int, last: int, limit: int) -> list[tuple[str, float]]:
    return await client.zrangebyscore(keys.LAST_CHANGED, after + 1, str(last), 0, limit, True)


async def _evict(client: Redis, positions: dict[str, float]) -> None:
    def ids_of(table: type[Record]) -> list[str]:
        return [keys.id_in(key) for key in positions if key.startswith(keys.record((table, "")))]

    plan = _Plan(postponed=set(await client.smembers(keys.DAMAGED)))  # Those are not saved.
    try:
        await _plan_decisions(client, ids_of(Decision), plan)
        await _plan_work(client, ids_of(Work), plan)
    except DamagedRecord:
        # Each is then tried alone, so that only those which need the damaged record stay.
        if len(positions) > 1:
            for key, position in positions.items():
                await _evict(client, {key: position})
        return
    if plan.for_the_bloom_filter:
        await evicted.note(client, plan.for_the_bloom_filter)
    steps = [
        (key, f"{position:.0f}", plan.deletions.get(key, []))
        for key, position in positions.items()
        if key not in plan.postponed
    ]
    if steps:
        script_keys = [keys.LAST_CHANGED, keys.POSITIONS, keys.PAUSED, keys.BACKUP_LEASE]
        await script(client, "evict")(script_keys, [to_json(steps)])


async def _plan_decisions(client: Redis, ids: Sequence[str], plan: _Plan) -> None:
    # A notifier that has read every event will plan no more notices for these decisions. If one
    # of them changes after this, the script that evicts sees that, and skips it.
    unread_event = await consumer.oldest_unread(client, keys.EVENTS, keys.NOTIFIER_GROUP)
    moment = await now(client)
    for copy in await redis_copies.read(client, ids):
        key = keys.record((Decision, copy.id))
        # There is no record if it was evicted before, and a late write has left a part of it.
        decision = records.decode(Decision, copy.stored) if copy.stored else None
        if decision and decision.status == "pending":
            continue
        events_dealt_with = len(delivery_fields.planned(copy.deliveries))
        awaits_the_notifier = unread_event and events_dealt_with < len(copy.history)
        is_notifying = awaits_the_notifier or has_notices_due(copy.deliveries, moment)
        if is_notifying or (decision and await _is_needed_by_another(client, decision)):
            plan.postponed.add(key)
            continue
        record_keys = [key, *(keys.record((Pointer, name)) for name in copy.pointer_ids)]
        part_keys = [f"{keys.PREFIX}{kind}:{copy.id}" for kind in keys.DECISION_PARTS]
        plan.deletions[key] = [("DEL", *record_keys, *part_keys)]
        for notice in delivery_fields.unsent(copy.deliveries):
            plan.deletions[key].append(("ZREM", keys.OUTBOX_FAILED, outbox.member_of(notice)))
        if decision:
            plan.for_the_bloom_filter += record_keys


async def _is_needed_by_another(client: Redis, decision: Decision) -> bool:
    """Whether answering a pending question will read this decision, so it must stay in Redis."""
    premises = [premise.id for premise in decision.after]
    linked = [*premises, *decision.dependents, *decision.lineage.reversals[-1:]]
    others = await reader.in_redis(client, linked)
    return any(other.status == "pending" for other in others.values())


async def _plan_work(client: Redis, ids: Sequence[str], plan: _Plan) -> None:
    """Evicts the work that no pending question blocks."""
    work = await records.get_many(client, Work, ids)
    blockers = await reader.in_redis(client, {name for item in work for name in item.blocked_by})
    pending = {blocker.id for blocker in blockers.values() if blocker.status == "pending"}
    for item in work:
        key = keys.record((Work, item.id))
        if pending.isdisjoint(item.blocked_by):
            plan.deletions[key] = [("DEL", key)]
            # Only held work must be found again. Other work can safely be created afresh.
            if item.blocked_by:
                plan.for_the_bloom_filter.append(key)
