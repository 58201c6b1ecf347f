"""Moves the oldest entries of the event stream, and of mailboxes, to the archive."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from decide.store import keys
from decide.store.archive.streams import mail_cutoff, position
from decide.store.archive.writing import Writer
from decide.store.queues import consumer
from decide.store.server import commit as commits
from decide.store.server.client import Redis, StreamEntry

if TYPE_CHECKING:
    from decide.store.archive.sql.database import Session

BATCH = 1500

Runs = dict[str, list[StreamEntry]]
"""For each stream, the entries at its start that are to leave."""


async def events_due(client: Redis, before: float, groups: Sequence[str]) -> Runs:
    """Old events that these groups have dealt with. The newest stays, to keep the position."""
    newest = await client.xrevrange(keys.EVENTS, count=1)
    unread = [await consumer.oldest_unread(client, keys.EVENTS, each) for each in groups]
    ends = [f"{int(before * 1000)}-0", *(name for name, _ in newest), *filter(None, unread)]
    entries = await client.xrange(keys.EVENTS, "-", f"({min(ends, key=position)}", BATCH)
    return {keys.EVENTS: entries} if entries and newest else {}


async def mailboxes(client: Redis) -> list[str]:
    return list({name async for name in client.scan_iter(keys.mail("*"), 5000)})


async def mail_due(client: Redis, names: Sequence[str], before: float) -> Runs:
    found, room = {}, 2 * BATCH
    for name in names:
        if await client.exists(keys.reads_mail_directly(name.removeprefix(keys.mail("")))):
            continue
        if entries := await client.xrange(name, "-", f"{int(before * 1000)}", min(room, BATCH)):
            found[name] = entries
            if (room := room - len(entries)) <= 0:
                break
    return found


async def move(writer: Writer, runs: Runs) -> None:
    if runs:
        await writer.write(partial(put, runs))
        commit = writer.commit()
        for name, entries in runs.items():
            milliseconds, number = position(last := entries[-1][0])
            commit.write("XTRIM", name, "MINID", f"{milliseconds}-{number + 1}")
            commit.write("HSET", keys.ARCHIVED_STREAMS, name, last)
        await commits.apply(writer.client, [commit])


def put(runs: Runs, sql: "Session") -> None:
    for name, entries in runs.items():
        sql.streams.put(name, entries, is_mail=name != keys.EVENTS)


async def expire_mail(writer: Writer, now: float) -> None:
    """Deletes the archived mail that Redis would no longer have."""
    moved, cutoff = await writer.client.hgetall(keys.ARCHIVED_STREAMS), mail_cutoff(now)
    moved.pop(keys.EVENTS, None)
    if moved:
        await writer.write(lambda sql: sql.streams.delete_up_to(moved, cutoff))
    if emptied := [name for name, last in moved.items() if position(last) <= cutoff]:
        await writer.client.hdel(keys.ARCHIVED_STREAMS, *emptied)
