"""Fetches records from wherever they are."""

from collections.abc import Sequence
from typing import NamedTuple

from decide.domain.errors import ArchiveDown
from decide.domain.handlers.ledger import Ref
from decide.domain.stored import Work
from decide.store import keys
from decide.store.archive import access, markers
from decide.store.archive.rows import Row
from decide.store.server.client import Redis


class Found(NamedTuple):
    row: Row
    is_archived: bool


async def anywhere(
    client: Redis, refs: Sequence[Ref], patience: float = access.PATIENCE
) -> dict[Ref, Found]:
    """Those of these records that exist. Only one that is archived needs the archive."""
    found, marked = await _in_redis(client, refs)
    if marked:
        wanted = list(map(keys.record, marked))
        rows = await access.read(client, lambda sql: sql.records.named(wanted), patience)
        found |= {row.ref: Found(row, is_archived=True) for row in rows}
    if missing := [ref for ref in marked if ref not in found]:
        # A redaction brings a decision back, and then deletes its row.
        back, still_marked = await _in_redis(client, missing)
        if still_marked:
            raise ArchiveDown(f"The archive has lost {still_marked[0][1]}. Restore a backup.")
        found |= back
    return found


async def _in_redis(client: Redis, refs: Sequence[Ref]) -> tuple[dict[Ref, Found], list[Ref]]:
    """The records that Redis can give, and those of the others that have a marker."""
    if not refs:
        return {}, []
    async with client.pipeline() as pipe:
        pipe.mget(*map(keys.record, refs)).hmget(keys.ARCHIVED, list(map(markers.field, refs)))
        values, marks = await pipe.execute()
    found, marked = {}, []
    for ref, stored, marker in zip(refs, values, marks, strict=True):
        if stored:
            found[ref] = Found(Row(keys.record(ref), stored), is_archived=False)
        elif marker and ref[0] is Work:
            # Archived work has no blockers, so a question can name it while the archive is down.
            free = Work(id=ref[1], changed_at=0).stored()
            found[ref] = Found(Row(keys.record(ref), marker.ljust(16) + free), is_archived=True)
        elif marker:
            marked.append(ref)
    return found, marked
