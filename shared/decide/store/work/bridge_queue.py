"""For each Beads database: the decisions that it has to catch up with, and who may write to it."""

from decide.store import keys
from decide.store.server import commit as commits
from decide.store.server.commit import Commit
from decide.store.server.connection import Redis, Script

LEASE = 10.0

_PAID = Script("remove_if_unchanged")


def owe(commit: Commit, database: str, decision_id: str, moment: float) -> None:
    commit.write("ZADD", keys.bridge_owed(database), repr(moment), decision_id)


async def owed(client: Redis, database: str, until: float, most: int) -> dict[str, float]:
    """The latest first: someone may be waiting for those, and a backlog can wait."""
    key = keys.bridge_owed(database)
    return dict(await client.zrevrangebyscore(key, until, "-inf", 0, most, withscores=True))


async def paid(client: Redis, database: str, decision_id: str, owed_at: float) -> None:
    """Leaves it owed if it has changed again since."""
    await _PAID(client, keys=[keys.bridge_owed(database)], values=[decision_id, repr(owed_at)])


async def to_the_back(client: Redis, database: str, decision_id: str) -> None:
    for _, oldest in await client.zrange(keys.bridge_owed(database), 0, 0, withscores=True):
        await client.zadd(keys.bridge_owed(database), {decision_id: oldest - 0.001}, xx=True)


async def hold_lease(client: Redis, database: str, holder: str) -> bool:
    """Takes the lease if it is free, and renews it if it is this holder's."""
    key = keys.bridge_lease(database)
    renewed = await commits.renew(client, key, holder, LEASE)
    return renewed or bool(await client.set(key, holder, nx=True, px=int(LEASE * 1000)))


async def drop_lease(client: Redis, database: str, holder: str) -> None:
    release = Commit(expected=[(keys.bridge_lease(database), holder)])
    release.write("DEL", keys.bridge_lease(database))
    await commits.apply(client, [release])
