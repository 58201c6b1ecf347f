"""Rebuilds Redis from the archive: what is open, the registry, every index and the Bloom filter."""

from collections.abc import AsyncIterator, Sequence

from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import SIGN_IN
from decide.domain.model.events import Event
from decide.domain.stored import PendingRequest, Pointer, Work
from decide.domain.tool_calls.rules import Rule
from decide.store import keys
from decide.store.access import roster
from decide.store.archive import access, chain, changes, evicted, registry
from decide.store.archive.rows import DecisionRow, State
from decide.store.decisions import indexes, records, snapshot
from decide.store.notices import delivery_fields, outbox
from decide.store.progress import Progress
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit

_AT_ONCE = 200
_KEYS_AT_ONCE = 2000
_REBUILT = (
    *(keys.record((table, "")) for table in evicted.TABLES),
    keys.record((PendingRequest, "")),
    *(keys.history(""), keys.deliveries("hq-"), keys.pointers(""), keys.attention("")),
    *(keys.index(""), keys.outbox(""), keys.OUTBOX_FAILED, keys.RULE_USES, keys.RULES_LAST_USED),
    *(keys.POLICY_USES, keys.EVICTED, keys.CHANGES, keys.LAST_CHANGED, keys.DAMAGED),
    *(f"decide:archive:{name}" for name in ("state", "markers", "sizes", "in-both", "adopting")),
)
"""Keys that start with these are deleted first. The last line has those of format 2."""


async def rebuild(client: Redis, state: State, progress: Progress, *, notify_again: bool) -> None:
    """With `notify_again`, the events that no notifier had dealt with go back on their stream."""
    await _clear(client, progress)
    await client.zadd(keys.POSITIONS, {"last": state.seen}, gt=True)
    await access.write(_derive_totals)
    await _load_registry(client)
    live = await _load_decisions(client, progress, notify_again)
    await _load_keys(client, live, progress)
    commit = Commit()
    _refill_outbox(commit, await client.hgetall(keys.deliveries(SIGN_IN)))
    commit.write("DEL", keys.record((Work, "")))  # So that the log has at least one entry.
    roster.announce(commit)
    await commits.apply(client, [commit])
    last = (await changes.positions(client)).last

    def finish(sql: "access.Session") -> None:
        sql.set_state(saved=last, seen=last, is_rebuilding=False, upgrade_cursor="")
        if sql.format_2.exist():
            sql.format_2.drop()

    await client.set(keys.STORE_ID, state.store_id)
    await client.zadd(keys.POSITIONS, {"evicted": last}, gt=True)
    await chain.adopt_head(client)
    await access.write(finish)
    await changes.mark_saved(client, last)


def _derive_totals(sql: "access.Session") -> None:
    sql.work.follow_the_decisions()
    sql.counts.count_again()


async def _clear(client: Redis, progress: Progress) -> None:
    count = 0
    async for names in records.scan_keys(client, f"{keys.PREFIX}*"):
        if old := [name for name in names if name.startswith(_REBUILT)]:
            count += await client.unlink(*old)
            progress("Clearing Redis", count)


async def _load_registry(client: Redis) -> None:
    saved = await access.read_unchecked(lambda sql: sql.registry.everything())
    uses = await access.read_unchecked(lambda sql: sql.history.uses("rule"))
    policy_uses = await access.read_unchecked(lambda sql: sql.history.uses("policy"))
    names = {*saved, *await registry.all_keys(client)}
    async with client.pipeline(transaction=False) as pipe:
        for name in names:
            registry.write(pipe, name, saved.get(name, {}))
        for rule_id, (count, last_used) in uses.items():
            pipe.hset(keys.RULE_USES, rule_id, count)
            pipe.zadd(keys.RULES_LAST_USED, {rule_id: last_used})
        for policy_name, (count, _) in policy_uses.items():
            pipe.hset(keys.POLICY_USES, policy_name, count)
        await pipe.execute()
    commit = Commit()
    async for rule in records.every(client, Rule):
        indexes.update(commit, None, rule)
    await commits.apply(client, [commit])


async def _rows(ids: Sequence[str]) -> AsyncIterator[list[DecisionRow]]:
    for start in range(0, len(ids), _AT_ONCE):
        batch = ids[start : start + _AT_ONCE]
        rows = await access.read_unchecked(lambda sql: sql.decisions.by_id(batch))  # noqa: B023
        yield [rows[name] for name in batch if name in rows]


async def _load_decisions(client: Redis, progress: Progress, notify_again: bool) -> set[str]:
    """Loads the pending decisions, those that they need, and those with notices due."""
    pending = await access.read_unchecked(lambda sql: sql.decisions.pending_ids())
    others = set(await access.read_unchecked(lambda sql: sql.decisions.ids_with_notices_due()))
    count = 0
    async for rows in _rows(pending):
        decisions = [row.decision for row in rows]
        for decision in decisions:
            others.update(premise.id for premise in decision.after)
            others.update(decision.dependents)
            if decision.lineage.reverses:
                others.add(decision.lineage.reverses)
        await _load(client, rows, notify_again)
        await _load_work(client, decisions)
        count += len(rows)
        progress("Loading open questions", count)
    async for rows in _rows(sorted(others.difference(pending))):
        await _load(client, rows, notify_again)
    return others.union(pending)


async def _load(client: Redis, rows: list[DecisionRow], notify_again: bool) -> None:
    commit = Commit()
    for row in rows:
        decision = row.decision
        commit.write("SET", keys.record((Decision, row.id)), records.new_version() + row.stored)
        snapshot.restore_beside(commit, row)
        indexes.update(commit, None, decision)
        _refill_outbox(commit, row.deliveries)
        if decision.status == "pending" and decision.fingerprint and not decision.action:
            request = PendingRequest(id=decision.fingerprint, decision_id=decision.id)
            key = keys.record((PendingRequest, request.id))
            commit.write("SET", key, records.encode(request), "NX")
        planned = delivery_fields.planned(row.deliveries)
        for event in row.history:
            if notify_again and Event.parse(event).number not in planned:
                commit.write("XADD", keys.EVENTS, "*", "json", event)
    await commits.apply(client, [commit])


def _refill_outbox(commit: Commit, deliveries: dict[str, str]) -> None:
    for delivery in delivery_fields.unsent(deliveries):
        outbox.put(commit, delivery)


async def _load_work(client: Redis, decisions: list[Decision]) -> None:
    ids = list({name for decision in decisions for name in decision.work("blocking")})
    saved = await access.read_unchecked(lambda sql: sql.work.by_id(ids))
    commit = Commit()
    for work in saved.values():
        commit.write("SET", keys.record((Work, work.id)), records.encode(work))
    await commits.apply(client, [commit])


async def _load_keys(client: Redis, live: set[str], progress: Progress) -> None:
    """Fills the Bloom filter, and loads the idempotency keys of the decisions in Redis."""
    await evicted.note(client, [])
    count = 0
    async for pointers in access.pages(
        lambda sql, after: sql.decisions.pointers_after(after, _KEYS_AT_ONCE)
    ):
        await evicted.note(client, [keys.record((Pointer, pointer.id)) for pointer in pointers])
        # A key outlives an erased decision, whose ID must therefore never be given out again.
        await evicted.note(client, [keys.record((Decision, e.decision_id)) for e in pointers])
        commit = Commit()
        for pointer in pointers:
            if pointer.decision_id in live:
                commit.write("SET", keys.record((Pointer, pointer.id)), records.encode(pointer))
                commit.write("SADD", keys.pointers(pointer.decision_id), pointer.id)
        await commits.apply(client, [commit])
        count += len(pointers)
        progress("Noting keys and IDs", count)
    async for matches in access.pages(
        lambda sql, after: sql.decisions.ids_after(after, _KEYS_AT_ONCE)
    ):
        await evicted.note(client, [keys.record((Decision, match.id)) for match in matches])
        count += len(matches)
        progress("Noting keys and IDs", count)
    async for work in access.pages(lambda sql, after: sql.work.after(after, _KEYS_AT_ONCE)):
        blocked = [keys.record((Work, item.id)) for item in work if item.blocked_by]
        await evicted.note(client, blocked)
