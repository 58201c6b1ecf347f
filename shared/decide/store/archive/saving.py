"""Copies what has changed from Redis to the archive. Any number of processes may try at once."""

from collections import defaultdict
from collections.abc import Callable, Collection

from decide.domain.model.decision import Decision
from decide.domain.model.policies import Spending
from decide.domain.stored import Pointer, Topic, Work
from decide.domain.tool_calls.rules import Rule, RuleList
from decide.store import keys
from decide.store.archive import access, chain, changes, redis_copies, registry
from decide.store.archive.redis_copies import RedisCopy
from decide.store.archive.rows import Batch, DecisionRow, State
from decide.store.decisions import records
from decide.store.decisions.records import VERSION_LENGTH, DamagedRecord
from decide.store.notices.waiters import collectors
from decide.store.server import faults, replication
from decide.store.server.client import Redis, StreamEntry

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
    # A damaged record is tried again at each save, since mending it by hand logs no change.
    known_damaged = await client.smembers(keys.DAMAGED)
    changed_keys = set(known_damaged)
    saved = state.saved
    for change in log:
        if len(changed_keys) - len(known_damaged) >= _KEYS_AT_ONCE:
            break
        changed_keys.update(change.keys)
        saved = change.position
    batch = await read_batch(client, changed_keys)
    for name in batch.damaged.keys() - known_damaged:
        await client.sadd(keys.DAMAGED, name)
        await faults.note(client, name, str(batch.damaged[name]), "It is not being saved.", None)
    batch.entries = await new_entries(client)
    # The records were read after the log, so they may hold later changes too.
    seen = (await changes.positions(client)).last
    if changed_keys or batch.entries:
        await replication.wait(client)  # Nothing is saved that a failover could undo.

        def write(sql: "access.Session") -> None:
            sql.put(batch)
            sql.set_state(saved=saved, seen=seen)

        await chain.write(client, write, state.writes)
    if mended := known_damaged.difference(batch.damaged):
        await client.srem(keys.DAMAGED, *mended)
    if saved > (await changes.positions(client)).saved:
        await changes.mark_saved(client, saved)
    has_more_entries = any(len(entries) == _ENTRIES_AT_ONCE for entries in batch.entries.values())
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


async def read_batch(
    client: Redis, names: Collection[str], read_row: ReadRow = current_row
) -> Batch:
    """What Redis holds under these keys now."""
    by_table = defaultdict[str, list[str]](list)
    for name in names:
        by_table[name.split(":")[1]].append(name)
    batch = Batch()
    decision_ids = [keys.id_in(name) for name in by_table.pop(Decision.table, [])]
    for start in range(0, len(decision_ids), _DECISIONS_READ_AT_ONCE):
        ids = decision_ids[start : start + _DECISIONS_READ_AT_ONCE]
        for copy in await redis_copies.read(client, ids):
            _add_decision(batch, copy, read_row)
    batch.work = await _read_intact(client, batch, Work, by_table.pop(Work.table, []))
    batch.pointers = await _read_intact(client, batch, Pointer, by_table.pop(Pointer.table, []))
    for table in (Rule, RuleList, Topic, Spending):
        await _read_intact(client, batch, table, by_table[table.table])
    others = [name for group in by_table.values() for name in group if name not in batch.damaged]
    batch.registry = await registry.read(client, others)
    return batch


def _add_decision(batch: Batch, copy: RedisCopy, read_row: ReadRow) -> None:
    batch.collected += [(copy.id, agent) for agent in collectors(copy.attention)]
    try:
        if copy.stored:
            record = copy.stored[VERSION_LENGTH:]
            batch.decisions.append(read_row(record, copy.history, copy.deliveries))
    except DamagedRecord as error:
        batch.damaged[keys.record((Decision, copy.id))] = error


async def _read_intact(
    client: Redis, batch: Batch, table: type[records.R], names: list[str]
) -> list[records.R]:
    """The records under these keys. Each one that is damaged is noted in the batch instead."""
    intact = []
    values = await client.mget(names) if names else []
    for name, stored in zip(names, values, strict=True):
        try:
            if stored:
                intact.append(records.decode(table, stored))
        except DamagedRecord as error:
            batch.damaged[name] = error
    return intact
