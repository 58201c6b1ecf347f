"""Merges what Redis holds into the archive. Repeating it is harmless."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from decide.domain.handlers.cancellations import CancelLost
from decide.domain.model.decision import Decision
from decide.domain.stored import Pointer, Record, Work
from decide.store import keys
from decide.store.archive import access, registry, saving
from decide.store.archive.rows import Batch
from decide.store.decisions import reader, records
from decide.store.progress import Progress
from decide.store.queues import commands
from decide.store.server.client import Redis
from decide.store.upgrades import old_records

if TYPE_CHECKING:
    from decide.store.archive.sql.database import Session

_AT_ONCE = 500


@dataclass
class Findings:
    """What a recovery came across, for the operator."""

    overruled: list[str] = field(default_factory=list)
    """Decisions that had ended otherwise in an older Redis. The archive's ending stands."""
    cancelled: list[str] = field(default_factory=list)
    """Questions that an older archive had as pending, and whose ending is lost."""
    set_aside: int = 0
    """How many queued commands became dead letters, since they may have been applied already."""


async def _ids(client: Redis, table: type[Record]) -> AsyncIterator[list[str]]:
    cursor = 0
    while True:
        cursor, names = await client.scan(cursor, keys.record((table, "*")), 4 * _AT_ONCE)
        ids = [keys.id_in(each) for each in set(names)]
        for start in range(0, len(ids), _AT_ONCE):
            yield ids[start : start + _AT_ONCE]
        if cursor == 0:
            return


async def merge(
    client: Redis, findings: Findings, progress: Progress, *, is_redis_older: bool
) -> None:
    count = 0
    async for ids in _ids(client, Decision):
        batch = Batch()
        errors = await saving.add_decisions(client, batch, ids, old_records.decision_row)
        archived = await access.write(partial(_put_decisions, ids, batch, findings, is_redis_older))
        if errors and set(ids) - archived - {each.decision.id for each in batch.decisions}:
            raise errors[0]  # The archive has no copy that could take the damaged one's place.
        count += len(ids)
        progress("Saving decisions", count)
    async for ids in _ids(client, Pointer):
        pointers = old_records.keys_among(await records.get_many(client, Pointer, ids))
        await access.write(partial(_put, Batch(pointers=pointers)))
    async for ids in _ids(client, Work):
        work = await records.get_many(client, Work, ids)
        await access.write(partial(_put_work, work, is_redis_older))
    while entries := await saving.new_entries(client):
        await access.write(partial(_put, Batch(entries=entries)))
        count += sum(map(len, entries.values()))
        progress("Saving decisions and events", count)
    if not is_redis_older:
        fields_by_key = await registry.read(client, await registry.all_keys(client))
        await access.write(partial(_put, Batch(registry=fields_by_key)))


def _put(batch: Batch, sql: "Session") -> None:
    sql.put(batch)


def _put_decisions(
    ids: list[str], batch: Batch, findings: Findings, is_redis_older: bool, sql: "Session"
) -> set[str]:
    """Stores those that are newer than the archive's, and returns the IDs that it had already."""
    archived = {name: row.decision for name, row in sql.decisions.by_id(ids).items()}
    if is_redis_older:
        newer = []
        for row in batch.decisions:
            saved = archived.get(row.decision.id)
            if saved and _end_differently(row.decision, saved):
                findings.overruled += [saved.id] if saved.origin == "requested" else []
            elif saved is None or _maturity(row.decision) > _maturity(saved):
                newer.append(row)
        batch.decisions = newer
    sql.put(batch)
    return set(archived)


def _end_differently(one: Decision, other: Decision) -> bool:
    are_settled = "pending" not in (one.status, other.status)
    return are_settled and (one.ended_by, one.changed_at) != (other.ended_by, other.changed_at)


def _maturity(decision: Decision) -> tuple[bool, int]:
    """Sorts the states of one decision: a settled one comes after any pending one."""
    return decision.status != "pending", decision.events


def _put_work(work: list[Work], is_redis_older: bool, sql: "Session") -> None:
    saved = sql.work.by_id([each.id for each in work]) if is_redis_older else {}
    sql.work.put([each for each in work if each.id not in saved])


async def cancel_what_was_settled_since(client: Redis, findings: Findings) -> None:
    """For an older archive: a question that it has as pending, and Redis lacks, has ended.

    Opening it again could give it a second answer. So it is cancelled, and its work stays held.
    """
    pending = await access.read_unchecked(lambda sql: sql.decisions.pending_ids())
    for start in range(0, len(pending), _AT_ONCE):
        some = pending[start : start + _AT_ONCE]
        live = await reader.revisions(client, some)
        findings.cancelled += [each for each in some if not live[each]]
    await commands.send_as_service(client, (CancelLost(decision_id=e) for e in findings.cancelled))
