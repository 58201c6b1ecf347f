"""For each Beads (issue tracker) database: a queue of decisions to write, and its last error."""

from decide.store import keys
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.scripts import script


def enqueue(commit: Commit, database: str, decision_id: str, moment: float) -> None:
    commit.write("ZADD", keys.bridge_owed(database), repr(moment), decision_id)


async def peek(client: Redis, database: str, until: float, limit: int) -> dict[str, float]:
    """Returns queued IDs, each with its time. The newest come first, as someone may be waiting."""
    key = keys.bridge_owed(database)
    return dict(await client.zrevrangebyscore(key, until, "-inf", 0, limit, withscores=True))


async def acknowledge(client: Redis, database: str, decision_id: str, enqueued_at: float) -> None:
    """Removes a written decision from the queue, unless it was queued again since `enqueued_at`."""
    key = keys.bridge_owed(database)
    await script(client, "remove_if_unchanged")([key], [decision_id, repr(enqueued_at)])


async def move_to_back(client: Redis, database: str, decision_id: str) -> None:
    """Gives the decision the oldest time in the queue, so that all others are written first."""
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
