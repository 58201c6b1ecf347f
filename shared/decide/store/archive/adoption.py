"""Makes Redis know all that an archive holds: after a restore, or after Redis itself was lost."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from decide.domain.model.decision import Decision
from decide.domain.text import folded
from decide.store import keys
from decide.store.archive import access, markers, streams
from decide.store.archive.rows import Row
from decide.store.archive.writing import Writer
from decide.store.decisions import indexes
from decide.store.server import commit as commits
from decide.store.server.client import Redis

if TYPE_CHECKING:
    from decide.store.archive.sql.database import Session

STEP = 500


async def is_paired(writer: Writer) -> bool:
    known = (await access.state(writer.client)).pairing
    is_the_same = known is not None and known.id == writer.pairing.id
    return is_the_same and not await writer.client.exists(keys.ADOPTING)


async def pair(writer: Writer, progress: Callable[[int], None] = lambda _: None) -> None:
    """Gives a marker to each row whose record is not in Redis. It can be repeated."""
    await writer.client.set(keys.ADOPTING, 1)
    await writer.write(lambda _: None)
    after, count = "", 0
    while rows := await access.read(writer.client, partial(_rows_after, after)):
        while not await _adopt(writer, rows):
            pass
        progress(count := count + len(rows))
        after = rows[-1].key
    for key, last in await access.read(writer.client, lambda sql: sql.streams.last_ids()):
        if not await streams.moved_up_to(writer.client, key):
            await writer.client.hset(keys.ARCHIVED_STREAMS, key, last)
    await writer.client.delete(keys.ADOPTING)


def _rows_after(key: str, sql: "Session") -> list[Row]:
    return sql.records.after(key, STEP)


async def _adopt(writer: Writer, rows: list[Row]) -> bool:
    client, commit, adopted = writer.client, writer.commit(), []
    live, marked = (
        await client.mget(e.key for e in rows),
        await markers.of(client, [e.ref for e in rows]),
    )
    for row, stored, marker in zip(rows, live, marked, strict=True):
        if stored and row.ref[0] is Decision:
            commit.write("SADD", keys.IN_BOTH, row.ref[1])
        elif not (stored or marker):
            commit.expected.append((row.key, "", markers.field(row.ref), ""))
            adopted.append((row.record(), row.marker))
    if adopted:
        markers.mark(commit, adopted)
        newest = max((await access.state(client)).newest, indexes.newest(e for e, _ in adopted))
        commit.write("HSET", keys.ARCHIVE, "newest", newest)
    for name in {folded(e.place.project or "") for e, _ in adopted if isinstance(e, Decision)}:
        commit.write("ZADD", indexes.PROJECTS, "0", name)
    if await commits.apply(client, [commit]) == ["done"]:
        return True
    if not await writer.lease.is_held():
        raise TimeoutError("another process has taken over the archive")
    return False


async def forget(client: Redis) -> None:
    """Gives up an archive that is lost, so that a new one can be begun."""
    await client.unlink(*keys.OF_THE_ARCHIVE, keys.ARCHIVED_STREAMS)
