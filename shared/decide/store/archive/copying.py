"""The archive's part of a backup: its rows as lines that either kind of database can load."""

from collections.abc import AsyncIterator
from functools import partial
from typing import TYPE_CHECKING, Any

from decide.domain.errors import Conflict
from decide.store import keys
from decide.store.archive import access, trimming
from decide.store.archive.rows import Row
from decide.store.archive.streams import Position, position
from decide.store.archive.writing import Writer
from decide.store.server.client import Redis, StreamEntry

if TYPE_CHECKING:
    from decide.store.archive.sql.database import Session

Line = dict[str, Any]

ROWS, ENTRIES = "archived rows", "archived entries"
"""The types of its lines."""
_STEP = 500


async def lines(client: Redis) -> AsyncIterator[Line]:
    """All that the archive holds. Its lease must be held meanwhile."""
    if not await client.exists(keys.ARCHIVED, keys.ARCHIVED_STREAMS):
        return
    after = ""
    while rows := await access.read(client, partial(_rows_after, after)):
        yield {"type": ROWS, "value": rows}
        after = rows[-1].key
    for name, last in (await client.hgetall(keys.ARCHIVED_STREAMS)).items():
        start = (-1, 0)
        while entries := await access.read(client, partial(_entries, name, start, position(last))):
            yield {"type": ENTRIES, "key": name, "value": entries}
            start = position(entries[-1][0])


def _rows_after(key: str, sql: "Session") -> list[Row]:
    return sql.records.after(key, _STEP)


def _entries(name: str, after: Position, up_to: Position, sql: "Session") -> list[StreamEntry]:
    return sql.streams.between(name, after, up_to, trimming.BATCH)


async def must_be_empty(writer: Writer) -> None:
    def holds_anything(sql: "Session") -> bool:
        return bool(sql.records.after("", 1) or sql.streams.last_ids())

    if await access.on_the_database(lambda database: database.read(None, holds_anything)):
        raise Conflict(
            "The archive is not empty. Move it aside, or set DECIDE_ARCHIVE_URL to a new one."
        )


async def load(writer: Writer, line: Line) -> None:
    if line["type"] == ENTRIES:
        await writer.write(partial(trimming.put, {line["key"]: line["value"]}))
    else:
        rows = list(map(Row._make, line["value"]))
        await writer.write(lambda sql: sql.records.put(rows, [each.record() for each in rows]))
