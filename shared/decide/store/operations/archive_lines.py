"""The archive's part of a backup, as lines that either kind of database can load."""

import base64
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from decide.domain.stored import Pointer, Work
from decide.store.archive import access, chain
from decide.store.archive.links import Head, Link
from decide.store.archive.rows import Batch, DecisionRow, Upload
from decide.store.archive.streams import END, START, Position, position
from decide.store.decisions import records
from decide.store.server.client import Redis, StreamEntry
from decide.store.upgrades import old_archive, old_records

Line = dict[str, Any]

PREFIX = "archived "
"""How the type of each of these lines starts."""

_AT_ONCE = 500


async def lines() -> AsyncIterator[Line]:
    """All that the archive holds, but for the registry, which the backup takes from Redis."""
    first_head = await access.read_unchecked(lambda sql: sql.chain.head())
    async for rows in access.pages(lambda sql, after: sql.decisions.after(after, _AT_ONCE)):
        yield await access.read_unchecked(partial(_decisions_line, rows))
    async for line in _chain_lines(first_head):
        yield line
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


def _decisions_line(rows: list[DecisionRow], sql: "access.Session") -> Line:
    ids = [row.id for row in rows]
    value = [(row.stored, row.history, row.deliveries) for row in rows]
    collected = sql.decisions.collected(ids)
    return {"type": "archived decisions", "value": value, "collected": collected, "ids": ids}


async def _chain_lines(first_head: Head) -> AsyncIterator[Line]:
    """The links. A decision that was saved after `first_head` comes again, as its link has it."""

    def read(after: int, sql: "access.Session") -> tuple[list[Link], Line]:
        links = sql.chain.after(after, 4 * _AT_ONCE)
        saved_since = {link.decision_id for link in links if link.number > first_head.number}
        rows = sql.decisions.by_id(list(saved_since))
        erased = sorted(saved_since - rows.keys())
        return links, _decisions_line(list(rows.values()), sql) | {"erased": erased}

    after = 0
    while True:
        links, decisions_line = await access.read_unchecked(partial(read, after))
        yield {"type": "archived links", "value": links}
        if decisions_line["value"] or decisions_line["erased"]:
            yield decisions_line
        if len(links) < 4 * _AT_ONCE:
            return
        after = links[-1].number


def _entries(stream: str, after: Position, sql: "access.Session") -> list[StreamEntry]:
    return sql.streams.between(stream, after, END, 4 * _AT_ONCE)


async def load(client: Redis, line: Line) -> None:
    if line["type"] == f"{PREFIX}rows":  # A backup from before there was a chain.
        await chain.write(client, lambda sql: sql.put(old_archive.batch_of(line["value"])))
    else:
        await access.write(partial(_load, line))


def _load(line: Line, sql: "access.Session") -> None:
    value = line["value"]
    match line["type"].removeprefix(PREFIX):
        case "decisions":
            rows = [old_records.decision_row(*fields) for fields in value]
            sql.put(Batch(rows, collected=line["collected"]))
            sql.decisions.delete(line.get("erased", []))
        case "keys":
            sql.put(Batch(pointers=[records.parse(Pointer, stored) for stored in value]))
        case "work":
            sql.put(Batch(work=[records.parse(Work, stored) for stored in value]))
        case "entries":
            sql.put(Batch(entries={line["key"]: value}))
        case "attachments":
            for row in value:
                sql.attachments.put(Upload(**row | {"content": base64.b64decode(row["content"])}))
        case "links":
            sql.chain.put([Link._make(link) for link in value])
