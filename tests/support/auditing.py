"""Checks that everything derived from the records agrees with them. For a store that is at rest."""

import asyncio
import contextlib
import os
from collections import Counter
from unittest import mock

from decide.domain.model.decision import Decision
from decide.domain.stored import Record, Work
from decide.domain.tool_calls.rules import Rule
from decide.store import keys
from decide.store.archive import access, copying, markers
from decide.store.decisions import indexes, reader, records
from decide.store.server.client import Redis
from decide.store.server.connection import connect


async def faults(client: Redis) -> list[str]:
    decisions = {each.id: each async for each in records.every(client, Decision)}
    work = {each.id: each async for each in records.every(client, Work)}
    rules = [each async for each in records.every(client, Rule)]
    everything: list[Record] = [*decisions.values(), *work.values(), *rules]
    wanted = {entry for each in everything for entry in indexes.entries(each)}
    indexed = {
        (key, member)
        async for key in client.scan_iter(keys.index("*"), 1000)
        for member in await client.zrange(key, 0, -1)
    }
    found = [f"{key} lacks {member}" for key, member in wanted - indexed]
    extra = [(key, member) for key, member in indexed - wanted if key != indexes.PROJECTS]
    found += [f"{key} should not hold {member}" for key, member in extra]
    blocks = {(w, each.id) for each in decisions.values() for w in each.work("blocking", "held")}
    blocked = {(each.id, blocker) for each in work.values() for blocker in each.blocked_by}
    found += [f"{name} and {blocker} disagree on their block" for name, blocker in blocks ^ blocked]
    for each in decisions.values():
        events = await reader.events_of(client, each.id)
        if [event.number for event in events] != list(range(1, each.events + 1)):
            found.append(f"{each.id} has events missing or doubled")
        if Counter(event.name for event in events)["resolved"] > 1:
            found.append(f"{each.id} was answered twice")
    return found + await archive_faults(client)


async def archived(client):
    """Each row of the archive that counts."""
    async for line in copying.lines(client):
        if line["type"] == copying.ROWS:
            marks = await markers.of(client, [each.ref for each in line["value"]])
            for row, marker in zip(line["value"], marks, strict=True):
                if marker:
                    yield row, marker


async def archive_faults(client):
    found, sizes, count = [], Counter(), 0
    async for row, marker in archived(client):
        count, record = count + 1, row.record()
        sizes.update(key for key, _ in indexes.archived_entries(record))
        if marker != row.marker:
            found.append(f"the archive has another version of {record.id}")
        if isinstance(record, Decision) and len(row.parsed_trail().history) != record.events:
            found.append(f"{record.id} was archived with events missing or doubled")
    if count != await client.hlen(keys.ARCHIVED):
        found.append("the archive has lost a record")
    counted = {
        k: int(v) for k, v in (await client.hgetall(keys.ARCHIVED_SIZES)).items() if v != "0"
    }
    kept = filter(indexes.has_archived_size, sizes)
    if counted != {markers.field_of_key(key): sizes[key] for key in kept}:
        found.append("the sizes of the archived indexes are wrong")
    return found


def faults_of(stack):
    async def audit():
        async with connect(stack.stored["redis_url"]) as client:
            return await faults(client)

    archive = stack.env.get("DECIDE_ARCHIVE_URL", f"sqlite:///{stack.home}/archive.sqlite")
    with mock.patch.dict(os.environ, DECIDE_ARCHIVE_URL=archive), contextlib.closing(access):
        return asyncio.run(audit())
