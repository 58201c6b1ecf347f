"""Copies what has changed from Redis to the archive. Any number of processes may try at once."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

from decide.domain.model.decision import Decision
from decide.domain.stored import Pointer, Work
from decide.store import keys
from decide.store.archive import access, changes, registry
from decide.store.archive.rows import Batch, DecisionRow, State
from decide.store.decisions import records
from decide.store.decisions.records import VERSION_LENGTH, DamagedRecord
from decide.store.notices.waiters import collectors
from decide.store.server import faults, replication
from decide.store.server.client import Redis, StreamEntry

if TYPE_CHECKING:
    from decide.store.archive.sql.database import Session

SAVED_STREAMS = (keys.EVENTS, keys.ACCESS_LOG)

_KEYS_AT_ONCE = 1000
_CHANGES_READ = 500
_ENTRIES_AT_ONCE = 3000
_DECISIONS_READ_AT_ONCE = 100

ReadRow = Callable[[str, list[str], dict[str, str]], DecisionRow]
"""Makes a row from a decision's JSON, its history and its deliveries."""


def current_row(stored: str, history: list[str], deliveries: dict[str, str]) -> DecisionRow:
    return DecisionRow(records.parse(Decision, stored), stored, history, deliveries)


async def save(client: Redis, state: State) -> bool:
    """Saves the next changes, and returns whether more are waiting.

    `state` must have been read before this is called. If another process writes in between, this
    one fails, and so an older copy of a record never replaces a newer one.
    """
    log = await changes.after(client, state.saved, _CHANGES_READ)
    changed_keys = set[str]()
    saved = state.saved
    for change in log:
        if len(changed_keys) >= _KEYS_AT_ONCE:
            break
        changed_keys.update(change.keys)
        saved = change.position
    batch = await read_batch(client, changed_keys)
    batch.entries = await new_entries(client)
    # The records were read after the log, so they may hold later changes too.
    seen = (await changes.positions(client)).last
    if changed_keys or batch.entries:
        await replication.read(client)  # Nothing is saved that a failover could undo.

        def write(sql: "Session") -> None:
            sql.put(batch)
            sql.set_state(saved=saved, seen=seen)

        await access.write(write, state.writes)
    if saved > (await changes.positions(client)).saved:
        await changes.mark_saved(client, saved)
    has_more_entries = any(len(each) == _ENTRIES_AT_ONCE for each in batch.entries.values())
    return len(log) == _CHANGES_READ or bool(log and saved < log[-1].position) or has_more_entries


async def new_entries(client: Redis) -> dict[str, list[StreamEntry]]:
    """The next events and changes of access that the archive lacks."""
    last_ids = await access.read_unchecked(
        lambda sql: list(map(sql.streams.last_id, SAVED_STREAMS))
    )
    entries_by_stream = {}
    for stream, last_id in zip(SAVED_STREAMS, last_ids, strict=True):
        if entries := await client.xrange(stream, f"({last_id}", "+", _ENTRIES_AT_ONCE):
            entries_by_stream[stream] = entries
    return entries_by_stream


async def read_batch(client: Redis, names: Collection[str]) -> Batch:
    """What Redis holds under these keys now. A damaged record is reported and left out."""
    by_table = defaultdict[str, list[str]](list)
    for name in names:
        by_table[name.split(":")[1]].append(name)
    batch = Batch()
    decision_ids = [keys.id_in(each) for each in by_table.pop(Decision.table, [])]
    for start in range(0, len(decision_ids), _DECISIONS_READ_AT_ONCE):
        some = decision_ids[start : start + _DECISIONS_READ_AT_ONCE]
        for error in await add_decisions(client, batch, some, current_row):
            await _report(client, error)
    batch.work = await _intact(client, Work, by_table.pop(Work.table, []))
    batch.pointers = await _intact(client, Pointer, by_table.pop(Pointer.table, []))
    batch.registry = await registry.read(client, [e for some in by_table.values() for e in some])
    return batch


async def add_decisions(
    client: Redis, batch: Batch, ids: Sequence[str], read_row: ReadRow
) -> list[DamagedRecord]:
    """Adds those of these decisions that are in Redis. Returns an error for each damaged one."""
    async with client.pipeline() as pipe:
        for each in ids:
            pipe.get(keys.record((Decision, each))).lrange(keys.history(each), 0, -1)
            pipe.hgetall(keys.deliveries(each)).hgetall(keys.attention(each))
        replies = await pipe.execute()
    errors = []
    for number, decision_id in enumerate(ids):
        stored, history, deliveries, attention = replies[4 * number : 4 * number + 4]
        batch.collected += [(decision_id, agent) for agent in collectors(attention)]
        try:
            if stored:
                batch.decisions.append(read_row(stored[VERSION_LENGTH:], history, deliveries))
        except DamagedRecord as error:
            errors.append(error)
    return errors


async def _intact(client: Redis, table: type[records.R], names: list[str]) -> list[records.R]:
    intact = []
    for stored in filter(None, await client.mget(names) if names else []):
        try:
            intact.append(records.decode(table, stored))
        except DamagedRecord as error:
            await _report(client, error)
    return intact


async def _report(client: Redis, error: DamagedRecord) -> None:
    await faults.note(client, str(error), str(error), "Until then it is not saved.", None)
