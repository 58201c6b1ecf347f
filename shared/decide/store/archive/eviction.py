"""Deletes from Redis the records that are saved, and that no pending question needs.

Every commit makes the keys that it wrote candidates. One that has to stay until its next change,
such as a pending question, is only taken off the list. One that has to stay for a while, such as a
decision whose notice is owed, is left on it for a later sweep.
"""

from collections.abc import Sequence

from pydantic_core import to_json

from decide.domain.model.decision import Decision
from decide.domain.stored import Pointer, Record, Work
from decide.store import keys
from decide.store.archive import changes, evicted
from decide.store.archive.rows import has_notices_due
from decide.store.decisions import reader, records
from decide.store.decisions.records import DamagedRecord
from decide.store.notices import delivery_fields, outbox
from decide.store.queues import consumer
from decide.store.server.client import Fields, Redis
from decide.store.server.connection import now
from decide.store.server.scripts import script

_CANDIDATES_READ = 1000
_AT_ONCE = 200
"""Records in one script. Redis serves nobody else meanwhile."""

Deletions = list[tuple[str, ...]]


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
    for start in range(0, len(candidates), _AT_ONCE):
        await _evict(client, dict(candidates[start : start + _AT_ONCE]))
    return last if has_more else None


async def _candidates(client: Redis, after: int, last: int, limit: int) -> list[tuple[str, float]]:
    return await client.zrangebyscore(keys.LAST_CHANGED, after + 1, str(last), 0, limit, True)


async def _evict(client: Redis, positions: dict[str, float]) -> None:
    def ids_of(table: type[Record]) -> list[str]:
        return [keys.id_in(e) for e in positions if e.startswith(keys.record((table, "")))]

    plan: dict[str, Deletions | None] = {key: [] for key in positions}
    to_remember: list[str] = []
    plan |= await _plan_decisions(client, ids_of(Decision), to_remember)
    plan |= await _plan_work(client, ids_of(Work), to_remember)
    steps = [(key, f"{positions[key]:.0f}", each) for key, each in plan.items() if each is not None]
    if to_remember:
        await evicted.note(client, to_remember)
    if steps:
        guarded_by = [keys.LAST_CHANGED, keys.POSITIONS, keys.PAUSED, keys.BACKUP_LEASE]
        await script(client, "evict")(guarded_by, [to_json(steps)])


async def _plan_decisions(
    client: Redis, ids: Sequence[str], to_remember: list[str]
) -> dict[str, Deletions | None]:
    """For each decision that is not pending: its deletions, or None if it stays for now."""
    if not ids:
        return {}
    stored = await client.mget(keys.record((Decision, each)) for each in ids)
    # Asked between the two reads, so that an idle notifier has dealt with these records' events.
    unread = await consumer.oldest_unread(client, keys.EVENTS, keys.NOTIFIER_GROUP)
    async with client.pipeline(transaction=False) as pipe:
        for each in ids:
            pipe.hgetall(keys.deliveries(each)).smembers(keys.pointers(each))
        replies = await pipe.execute()
    moment = await now(client)
    plan: dict[str, Deletions | None] = {}
    for decision_id, value, deliveries, pointers in zip(
        ids, stored, replies[::2], replies[1::2], strict=True
    ):
        key = keys.record((Decision, decision_id))
        try:
            # With no record, something was written beside a decision that had left already.
            decision = records.decode(Decision, value) if value else None
        except DamagedRecord:
            continue
        if decision and decision.status == "pending":
            continue
        is_unplanned = decision and len(delivery_fields.planned(deliveries)) < decision.events
        must_stay = (is_unplanned and unread) or has_notices_due(deliveries, moment)
        if must_stay or (decision and await _is_needed_by_another(client, decision)):
            plan[key] = None
            continue
        leaving = [key, *(keys.record((Pointer, each)) for each in pointers)]
        to_remember += leaving if decision else []
        parts = [f"{keys.PREFIX}{kind}:{decision_id}" for kind in keys.DECISION_PARTS]
        plan[key] = [("DEL", *leaving, *parts), *_out_of_the_outbox(deliveries)]
    return plan


def _out_of_the_outbox(deliveries: Fields) -> Deletions:
    failed = (each for each in delivery_fields.unsent(deliveries) if each.state == "failed")
    return [("ZREM", keys.OUTBOX_FAILED, outbox.member_of(each)) for each in failed]


async def _is_needed_by_another(client: Redis, decision: Decision) -> bool:
    """Whether answering a pending question will read it. That must not need the archive."""
    others = await reader.in_redis(client, [*decision.dependents, *decision.lineage.reversals[-1:]])
    return any(each.status == "pending" for each in others.values())


async def _plan_work(
    client: Redis, ids: Sequence[str], to_remember: list[str]
) -> dict[str, Deletions | None]:
    work = await records.get_many(client, Work, ids)
    blockers = await reader.in_redis(client, {name for each in work for name in each.blocked_by})
    pending = {each.id for each in blockers.values() if each.status == "pending"}
    plan: dict[str, Deletions | None] = {}
    for each in work:
        key = keys.record((Work, each.id))
        if pending.isdisjoint(each.blocked_by):
            plan[key] = [("DEL", key)]
            # To a new question, work that nothing holds is the same as work never heard of.
            to_remember += [key] if each.blocked_by else []
    return plan
