"""Which records may have left Redis. A Bloom filter knows, so a new one needs no archive."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from decide.domain.handlers.ledger import Ref
from decide.domain.model.decision import Decision
from decide.domain.stored import Pointer, Record, Work
from decide.store import keys
from decide.store.archive import access
from decide.store.archive.rows import DecisionRow
from decide.store.server.client import Redis
from decide.store.server.scripts import script

if TYPE_CHECKING:
    from decide.store.archive.sql.database import Session

TABLES: tuple[type[Record], ...] = (Decision, Pointer, Work)
"""The kinds of record that leave Redis."""


class Loaded(NamedTuple):
    in_redis: dict[Ref, str]
    """The records that Redis holds, as it holds them."""
    maybe_evicted: list[Ref]
    """Those of the others that the archive may have. The rest certainly do not exist."""
    position: int
    """That of the last change before this was read."""


class Archived(NamedTuple):
    records: dict[Ref, Record]
    rows: dict[str, DecisionRow]
    """The row of each decision among them."""


async def note(client: Redis, names: Sequence[str]) -> None:
    """Adds records' keys to the filter. It has to happen before they leave Redis."""
    await script(client, "note_evicted")([keys.EVICTED], names)


async def load(client: Redis, refs: Sequence[Ref]) -> Loaded:
    position, *values = await script(client, "load_records")(
        [keys.EVICTED, keys.POSITIONS], [keys.record(each) for each in refs]
    )
    loaded = Loaded({}, [], int(float(position)))
    for ref, value in zip(refs, values, strict=True):
        if isinstance(value, str):
            loaded.in_redis[ref] = value
        elif value and ref[0] in TABLES:
            loaded.maybe_evicted.append(ref)
    return loaded


async def fetch(client: Redis, refs: Sequence[Ref], timeout: float = access.TIMEOUT) -> Archived:
    """Those of these records that the archive has. They must be absent from Redis."""

    def ids_of(table: type[Record]) -> list[str]:
        return [record_id for kind, record_id in refs if kind is table]

    def read(sql: "Session") -> Archived:
        rows = sql.decisions.by_id(ids_of(Decision))
        loaded: list[Record] = [each.decision for each in rows.values()]
        loaded += sql.decisions.pointers(ids_of(Pointer))
        loaded += sql.work.by_id(ids_of(Work)).values()
        return Archived({(type(each), each.id): each for each in loaded}, rows)

    return await access.read_saved(client, read, timeout) if refs else Archived({}, {})
