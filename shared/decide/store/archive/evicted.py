"""Loads records that may have been evicted. A Bloom filter spares new IDs an archive query."""

from collections.abc import Sequence
from typing import NamedTuple

from decide.domain.handlers.ledger import Ref
from decide.domain.model.decision import Decision
from decide.domain.stored import Pointer, Record, Work
from decide.store import keys
from decide.store.archive import access
from decide.store.archive.rows import DecisionRow
from decide.store.server.client import Redis
from decide.store.server.scripts import script

TABLES: tuple[type[Record], ...] = (Decision, Pointer, Work)
"""The kinds of record that leave Redis."""


class Loaded(NamedTuple):
    in_redis: dict[Ref, str]
    """The records that Redis holds, as it holds them."""
    maybe_evicted: list[Ref]
    """The absent records that the archive may have. Any other absent one does not exist."""
    position: int
    """The change log's position at the time of the read."""


class Archived(NamedTuple):
    records: dict[Ref, Record]
    rows: dict[str, DecisionRow]
    """The row of each decision among them."""


async def note(client: Redis, names: Sequence[str]) -> None:
    """Adds records' keys to the filter. It has to happen before they leave Redis."""
    await script(client, "note_evicted")([keys.EVICTED], names)


async def load(client: Redis, refs: Sequence[Ref]) -> Loaded:
    position, *values = await script(client, "load_records")(
        [keys.EVICTED, keys.POSITIONS], [keys.record(ref) for ref in refs]
    )
    loaded = Loaded({}, [], int(float(position)))
    for ref, value in zip(refs, values, strict=True):
        if isinstance(value, str):
            loaded.in_redis[ref] = value
        elif value and ref[0] in TABLES:
            loaded.maybe_evicted.append(ref)
    return loaded


async def fetch(client: Redis, refs: Sequence[Ref], timeout: float = access.TIMEOUT) -> Archived:
    """Fetches from the archive records that are absent from Redis. Unknown ones are left out."""

    def ids_of(table: type[Record]) -> list[str]:
        return [record_id for kind, record_id in refs if kind is table]

    def read(sql: "access.Session") -> Archived:
        rows = sql.decisions.by_id(ids_of(Decision))
        loaded: list[Record] = [row.decision for row in rows.values()]
        loaded += sql.decisions.pointers(ids_of(Pointer))
        loaded += sql.work.by_id(ids_of(Work)).values()
        return Archived({(type(record), record.id): record for record in loaded}, rows)

    return await access.read_saved(client, read, timeout) if refs else Archived({}, {})
