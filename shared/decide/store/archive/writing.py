"""Changes the archive. One process does so at a time, and a backup keeps them all out."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from decide.store import keys
from decide.store.archive import access
from decide.store.archive.rows import Pairing
from decide.store.server import commit as commits
from decide.store.server import replication
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.leases import Lease

if TYPE_CHECKING:
    from decide.store.archive.sql.database import Session

_LEASE = 8.0


@dataclass
class Writer:
    client: Redis
    lease: Lease
    pairing: Pairing
    """The archive's own, as it was before this writer read anything from Redis."""

    async def write(self, work: Callable[["Session"], object], newest: str = "") -> None:
        """Commits to SQL, unless someone else has meanwhile. `newest` is the latest stamp in it."""
        await replication.read(self.client)  # Nothing is copied that a failover could undo.
        self.pairing = await access.on_the_database(
            lambda database: database.write(self.pairing, work), patience=None
        )
        newest, commit = max(newest, (await access.state(self.client)).newest), self.commit()
        said = ("id", self.pairing.id, "writes", str(self.pairing.writes), "newest", newest)
        commit.write("HSET", keys.ARCHIVE, *said)
        if await commits.apply(self.client, [commit]) != ["done"]:
            raise TimeoutError("another process has taken over the archive")

    def commit(self) -> Commit:
        """A commit that holds only while this writer is the one, and even if Redis is full."""
        return Commit(expected=[self.lease.expected]).even_when_full()


def lease(client: Redis) -> Lease:
    return Lease(client, keys.ARCHIVE_LEASE, _LEASE)


@asynccontextmanager
async def writer(client: Redis) -> AsyncIterator[Writer]:
    """Waits for its turn, and makes or upgrades the archive's tables if they need it."""
    async with (held := lease(client)).held():
        # An archive that nothing here refers to may be swapped for another.
        is_used = await client.exists(keys.ARCHIVED, keys.ARCHIVED_STREAMS)
        expected = (await access.state(client)).pairing if is_used else None
        pairing = await access.on_the_database(lambda each: each.prepare(expected), patience=None)
        yield Writer(client, held, pairing)
