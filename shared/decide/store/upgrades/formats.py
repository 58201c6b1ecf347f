"""The number of the store's format."""

from decide.domain.errors import Paused
from decide.domain.stored import FORMAT, Versioned
from decide.store import keys
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit


async def stored_format(client: Redis) -> int:
    """The format that some of the store is still in. A later release's is refused."""
    stored, upgrading_from = await client.mget([keys.FORMAT, keys.UPGRADING_FROM])
    if not stored:
        await client.set(keys.FORMAT, FORMAT, nx=True)
    Versioned(format=int(stored or FORMAT))
    return int(upgrading_from or stored or FORMAT)


def needs_an_upgrade() -> Paused:
    return Paused("The store is in an earlier format. Start the service, which upgrades it.")


async def begin_upgrade(client: Redis, old_format: int) -> None:
    """Makes earlier releases refuse the store, and remembers which steps are left to take."""
    if old_format < FORMAT:
        commit = Commit()
        commit.write("MSET", keys.FORMAT, str(FORMAT), keys.UPGRADING_FROM, str(old_format))
        await commits.apply(client, [commit])


async def end_upgrade(client: Redis) -> None:
    await client.delete(keys.UPGRADING_FROM)
