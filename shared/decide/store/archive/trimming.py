"""Trims the streams in Redis: events that are saved, and mail when memory is short."""

from collections.abc import Sequence

from decide.store import keys
from decide.store.archive import access
from decide.store.archive.rows import Batch, State
from decide.store.archive.streams import mail_cutoff, position
from decide.store.queues import consumer
from decide.store.server import commit as commits
from decide.store.server import replication
from decide.store.server.client import Redis, StreamEntry
from decide.store.server.commit import Commit

_MAIL_AT_ONCE = 3000


async def trim_events(client: Redis, before: float, groups: Sequence[str]) -> None:
    """Deletes the events that are older than `before`, archived, and read by each of these groups.

    The last archived event stays too, so that the stream is never empty and its IDs go on.
    """
    if not await client.xrange(keys.EVENTS, "-", str(max(int(before * 1000), 0)), 1):
        return
    last_archived = await access.read_saved(client, lambda sql: sql.streams.last_id(keys.EVENTS))
    must_stay = [f"{int(before * 1000)}-0", last_archived]
    for group in groups:
        if unread := await consumer.oldest_unread(client, keys.EVENTS, group):
            must_stay.append(unread)
    keep_from = min(must_stay, key=position)
    if keep_from != "0-0":
        # In a range, "(" leaves that ID itself out.
        for last_to_delete, _ in await client.xrevrange(keys.EVENTS, f"({keep_from}", "-", 1):
            await _trim(client, {keys.EVENTS: last_to_delete})


def trim_stream(commit: Commit, stream: str, last_id: str) -> None:
    """Deletes a stream's entries up to an ID, and notes that the archive has them."""
    milliseconds, number = position(last_id)
    commit.write("XTRIM", stream, "MINID", f"{milliseconds}-{number + 1}")
    commit.write("HSET", keys.ARCHIVED_STREAMS, stream, last_id)


async def _trim(client: Redis, last_ids: dict[str, str]) -> None:
    """Trims each stream up to its ID. While a backup runs this does nothing, until a later call."""
    no_backup_is_running = (keys.BACKUP_LEASE, "")
    commit = Commit(expected=[no_backup_is_running]).even_when_full()
    for stream, last_id in last_ids.items():
        trim_stream(commit, stream, last_id)
    await commits.apply(client, [commit])


async def mailboxes(client: Redis) -> list[str]:
    return list({name async for name in client.scan_iter(keys.mail("*"), 5000)})


async def move_mail(client: Redis, state: State, names: Sequence[str], before: float) -> bool:
    """Moves old mail from these mailboxes to the archive, and returns whether more may be due.

    Read `state` before calling this. The write fails if the archive has changed since then, so mail
    that was redacted meanwhile is not saved with its old text.
    """
    due: dict[str, list[StreamEntry]] = {}
    remaining = _MAIL_AT_ONCE
    for name in names:
        if not remaining or await client.exists(keys.reads_mail_directly(keys.id_in(name))):
            continue
        if entries := await client.xrange(name, "-", str(int(before * 1000)), remaining):
            due[name] = entries
            remaining -= len(entries)
    if due and not await client.exists(keys.BACKUP_LEASE):
        await replication.wait(client)
        await access.write(lambda sql: sql.put(Batch(entries=due)), state.writes)
        await _trim(client, {name: entries[-1][0] for name, entries in due.items()})
    return not remaining


async def expire_mail(client: Redis, now: float) -> None:
    """Deletes the archived mail that Redis would no longer have."""
    moved = await client.hgetall(keys.ARCHIVED_STREAMS)
    moved.pop(keys.EVENTS, None)
    cutoff = mail_cutoff(now)
    if moved:
        await access.write(lambda sql: sql.streams.delete_up_to(moved, cutoff))
    if emptied := [name for name, last in moved.items() if position(last) <= cutoff]:
        await client.hdel(keys.ARCHIVED_STREAMS, *emptied)
