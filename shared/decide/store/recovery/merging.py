"""Merges what Redis holds into the archive. Repeating it is harmless."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from functools import partial

from decide.domain.model.decision import Decision
from decide.domain.stored import Record
from decide.store import keys
from decide.store.archive import access, chain, evicted, registry, saving
from decide.store.archive.rows import Batch
from decide.store.decisions import records
from decide.store.decisions.records import DamagedRecord
from decide.store.progress import Progress
from decide.store.server.client import Redis
from decide.store.upgrades import old_records

_BATCH_SIZE = 500


@dataclass
class Findings:
    """What a recovery has to report to the operator."""

    overruled: list[str] = field(default_factory=list)
    """Decisions that had ended otherwise in an older Redis. The archive's ending stands."""
    cancelled: list[str] = field(default_factory=list)
    """Questions that an older archive had as pending, and whose ending is lost."""
    set_aside: int = 0
    """How many queued commands became dead letters, since they may have been applied already."""


async def _keys_of(client: Redis, table: type[Record]) -> AsyncIterator[list[str]]:
    async for names in records.scan_keys(client, keys.record((table, "*"))):
        distinct = list(set(names))
        for start in range(0, len(distinct), _BATCH_SIZE):
            yield distinct[start : start + _BATCH_SIZE]


async def merge(
    client: Redis, findings: Findings, progress: Progress, *, is_redis_older: bool
) -> None:
    """Saves Redis's records and events. From an older Redis, only what the archive lacks."""
    count = 0
    for table in evicted.TABLES:
        async for names in _keys_of(client, table):
            batch = await saving.read_batch(client, names, old_records.decision_row)
            batch.pointers = old_records.keys_among(batch.pointers)
            await _must_have_good_copies(batch)
            put = partial(_put_newer, findings) if is_redis_older else _put
            await chain.write(client, partial(put, batch))
            count += len(names)
            progress("Saving what Redis holds", count)
    while entries := await saving.new_entries(client):
        await access.write(partial(_put, Batch(entries=entries)))
        count += sum(map(len, entries.values()))
        progress("Saving what Redis holds", count)


async def save_the_registry(client: Redis) -> None:
    batch = await saving.read_batch(client, await registry.all_keys(client))
    await _must_have_good_copies(batch)
    await access.write(partial(_put, batch))


async def _must_have_good_copies(batch: Batch) -> None:
    """Refuses to go on if a damaged record is the only copy, since the rebuild would delete it."""

    def has_a_copy(name: str, sql: "access.Session") -> bool:
        ids = [keys.id_in(name)]
        rows = sql.decisions.by_id(ids) or sql.decisions.pointers(ids) or sql.work.by_id(ids)
        return bool(rows) or name in sql.registry.everything()

    for name, error in batch.damaged.items():
        if not await access.read_unchecked(partial(has_a_copy, name)):
            raise DamagedRecord(f"{error} The archive has no copy, so mend or delete {name}.")


def _put(batch: Batch, sql: "access.Session") -> None:
    sql.put(batch)


def _put_newer(findings: Findings, batch: Batch, sql: "access.Session") -> None:
    """Stores only what the archive lacks, or has in an earlier state."""
    archived = sql.decisions.by_id([row.id for row in batch.decisions])
    newer = []
    for row in batch.decisions:
        saved = archived[row.id].decision if row.id in archived else None
        if saved and _end_differently(row.decision, saved):
            if saved.origin == "requested":
                findings.overruled.append(saved.id)
        elif saved is None or _progress_of(row.decision) > _progress_of(saved):
            newer.append(row)
    saved_work = sql.work.by_id([work.id for work in batch.work])
    new_work = [work for work in batch.work if work.id not in saved_work]
    sql.put(replace(batch, decisions=newer, work=new_work))


def _end_differently(one: Decision, other: Decision) -> bool:
    are_settled = "pending" not in (one.status, other.status)
    return are_settled and (one.ended_by, one.changed_at) != (other.ended_by, other.changed_at)


def _progress_of(decision: Decision) -> tuple[bool, int]:
    """Sorts the states of one decision: a settled one comes after any pending one."""
    return decision.status != "pending", decision.events
