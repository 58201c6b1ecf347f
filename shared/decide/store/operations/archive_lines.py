"""The archive's part of a backup, as lines that either kind of database can load."""

import base64
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from decide.domain.stored import Pointer, Work
from decide.store.archive import access
from decide.store.archive.rows import Batch, Upload
from decide.store.archive.streams import END, START, Position, position
from decide.store.decisions import records
from decide.store.server.client import StreamEntry
from decide.store.upgrades import old_archive, old_records

Line = dict[str, Any]

PREFIX = "archived "
"""How the type of each of these lines starts."""

_AT_ONCE = 500


async def lines() -> AsyncIterator[Line]:
    """All that the archive holds, but for the registry, which the backup takes from Redis."""
    async for rows in access.pages(lambda sql, after: sql.decisions.after(after, _AT_ONCE)):
        ids = [row.id for row in rows]
        collected = await access.read_unchecked(partial(_collected, ids))
        value = [(row.stored, row.history, row.deliveries) for row in rows]
        yield {"type": "archived decisions", "value": value, "collected": collected, "ids": ids}
    async for keys in access.pages(
        lambda sql, after: sql.decisions.pointers_after(after, _AT_ONCE)
    ):
        yield {"type": "archived keys", "value": [pointer.stored() for pointer in keys]}
    async for work in access.pages(lambda sql, after: sql.work.after(after, _AT_ONCE)):
        yield {"type": "archived work", "value": [item.stored() for item in work]}
    for stream in await access.read_unchecked(lambda sql: sql.streams.names()):
        start = START
        while entries := await access.read_unchecked(partial(_entries, stream, start)):
            yield {"type": "archived entries", "key": stream, "value": entries}
            start = position(entries[-1][0])


async def attachment_lines() -> AsyncIterator[Line]:
    async for [upload] in access.pages(lambda sql, after: sql.attachments.after(after)):
        encoded = upload._asdict() | {"content": base64.b64encode(upload.content).decode()}
        yield {"type": "archived attachments", "value": [encoded]}


def _collected(ids: list[str], sql: "access.Session") -> list[tuple[str, str]]:
    return sql.decisions.collected(ids)


def _entries(stream: str, after: Position, sql: "access.Session") -> list[StreamEntry]:
    return sql.streams.between(stream, after, END, 4 * _AT_ONCE)


def load(line: Line, sql: "access.Session") -> None:
    value = line["value"]
    match line["type"].removeprefix(PREFIX):
        case "decisions":
            rows = [old_records.decision_row(*fields) for fields in value]
            sql.put(Batch(rows, collected=line["collected"]))
        case "keys":
            sql.put(Batch(pointers=[records.parse(Pointer, stored) for stored in value]))
        case "work":
            sql.put(Batch(work=[records.parse(Work, stored) for stored in value]))
        case "entries":
            sql.put(Batch(entries={line["key"]: value}))
        case "attachments":
            for row in value:
                sql.attachments.put(Upload(**row | {"content": base64.b64decode(row["content"])}))
        case "rows":
            sql.put(old_archive.batch_of(value))
