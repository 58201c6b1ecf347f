"""Copies an archive in format 2 or 3, which held each record just as Redis had it."""

import json
from collections.abc import Iterable
from functools import partial

from decide.domain.model.decision import Decision
from decide.domain.stored import Pointer, Work
from decide.store.archive import access, chain
from decide.store.archive.consistency import Mismatch
from decide.store.archive.rows import Batch, State
from decide.store.decisions import records
from decide.store.decisions.records import VERSION_LENGTH
from decide.store.notices.waiters import collectors
from decide.store.progress import Progress
from decide.store.server.client import Redis
from decide.store.upgrades import old_records

_AT_ONCE = 1000
_OLD_STATE = "decide:archive:state"
_OLD_MARKERS = "decide:archive:markers"


def batch_of(rows: Iterable[tuple[str, str, str]]) -> Batch:
    """Each row has a record's key in Redis, its value there, and the JSON of what lay beside it."""
    batch = Batch()
    for key, stored, beside in rows:
        table = key.split(":")[1]
        if table == Decision.table:
            parts = json.loads(beside)
            history = parts.get("history", [])
            deliveries = parts.get("deliveries", {})
            row = old_records.decision_row(stored[VERSION_LENGTH:], history, deliveries)
            batch.decisions.append(row)
            batch.collected += [(row.id, agent) for agent in collectors(parts.get("attention", {}))]
        elif table == Work.table:
            batch.work.append(records.decode(Work, stored))
        else:
            batch.pointers += old_records.keys_among([records.decode(Pointer, stored)])
    return batch


async def mismatch(client: Redis) -> Mismatch | None:
    """What is wrong, if this is not the archive that a Redis in an earlier format expects."""
    has_evicted_any = await client.exists(_OLD_MARKERS)
    has_tables = await access.run(lambda database: database.has_format_2_tables())
    rows = []
    if has_tables:
        rows = await access.read_unchecked(lambda sql: sql.format_2.rows_after("", 1))
    if not rows:
        return "archive is behind" if has_evicted_any else None
    archive_id, writes = await access.read_unchecked(lambda sql: sql.format_2.pairing())
    expected = await client.hgetall(_OLD_STATE)
    if not expected:
        return "redis is behind"
    if archive_id != expected["id"]:
        return "strangers"
    if writes < int(expected["writes"]):
        return "archive is behind"
    # A crash between the archive's commit and Redis's leaves the archive one write ahead.
    return "redis is behind" if writes > int(expected["writes"]) + 1 else None


async def copy(client: Redis, state: State, progress: Progress) -> None:
    """Copies the old tables, if there are any, going on from where an earlier try stopped."""
    if not await access.run(lambda database: database.has_format_2_tables()):
        return
    _, writes = await access.read_unchecked(lambda sql: sql.format_2.pairing())
    writes_then, _, last_key = state.upgrade_cursor.partition(" ")
    if writes_then != str(writes):  # The old release has run since.
        last_key = ""
    count = 0
    while copied := await chain.write(client, partial(_copy_batch, writes, last_key)):
        last_key = copied[-1]
        count += len(copied)
        progress("Upgrading the archive", count)
    await access.write(lambda sql: sql.format_2.copy_streams())


def _copy_batch(writes: int, last_key: str, sql: "access.Session") -> list[str]:
    rows = sql.format_2.rows_after(last_key, _AT_ONCE)
    if rows:
        sql.put(batch_of(rows))
        sql.set_state(upgrade_cursor=f"{writes} {rows[-1][0]}")
    return [key for key, _, _ in rows]
