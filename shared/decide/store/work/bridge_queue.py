"""For each Beads database: the decisions that it has to catch up with, and how it is doing."""

from decide.store import keys
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.scripts import script


def owe(commit: Commit, database: str, decision_id: str, moment: float) -> None:
    commit.write("ZADD", keys.bridge_owed(database), repr(moment), decision_id)


async def owed(client: Redis, database: str, until: float, limit: int) -> dict[str, float]:
    """Decisions to write, each with when it changed. The latest come first, as someone may wait."""
    key = keys.bridge_owed(database)
    return dict(await client.zrevrangebyscore(key, until, "-inf", 0, limit, withscores=True))


async def paid(client: Redis, database: str, decision_id: str, owed_at: float) -> None:
    """Notes that a decision is written, unless it has changed again since `owed_at`."""
    await script(client, "remove_if_unchanged")(
        [keys.bridge_owed(database)], [decision_id, repr(owed_at)]
    )


async def to_the_back(client: Redis, database: str, decision_id: str) -> None:
    """Makes the decision seem the oldest that is owed, so that all others are written first."""
    key = keys.bridge_owed(database)
    for name in await client.zrange(key, 0, 0):
        if (oldest := await client.zscore(key, name)) is not None:
            await client.zadd(key, {decision_id: oldest - 0.001}, xx=True)


async def note_health(client: Redis, database: str, error: str) -> None:
    """Records what is wrong with a database, for `decide status`. No text means that it works."""
    await client.hset(keys.BRIDGE_HEALTH, database, error)


async def forget_health_except(client: Redis, databases: set[str]) -> None:
    if gone := set(await client.hkeys(keys.BRIDGE_HEALTH)) - databases:
        await client.hdel(keys.BRIDGE_HEALTH, *gone)
