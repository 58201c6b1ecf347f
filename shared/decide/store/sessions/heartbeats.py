"""When each session's watcher was last heard from. The watcher runs beside the agent."""

from decide.store import keys
from decide.store.server.client import Redis
from decide.store.server.connection import now

_AT_ONCE = 1000


async def note(client: Redis, session_key: str) -> None:
    await client.zadd(keys.HEARTBEATS, {session_key: await now(client)})


async def silent_for(client: Redis, seconds: float) -> list[str]:
    return await client.zrangebyscore(
        keys.HEARTBEATS, 0, repr(await now(client) - seconds), 0, _AT_ONCE
    )


async def forget(client: Redis, session_key: str) -> None:
    await client.zrem(keys.HEARTBEATS, session_key)
