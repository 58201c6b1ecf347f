"""With replicas, nothing is acknowledged or acted on until a failover could no longer undo it."""

from collections.abc import Sequence
from functools import cache

import redis

from decide.settings.environment import environment
from decide.store import keys
from decide.store.server.client import Redis

_TIMEOUT_MS = 2000


@cache
def needed() -> int:
    """How many replicas must have a write before it is acknowledged."""
    return environment().replicas()


async def wait(client: Redis) -> None:
    """Waits until all writes so far are on enough replicas that a failover cannot undo them."""
    await read(client)


async def read(client: Redis, names: Sequence[str] = ()) -> list[str | None]:
    """Reads these keys, and waits until they and all earlier writes are on enough replicas."""
    async with client.pipeline(transaction=False) as pipe:
        for name in names:
            pipe.get(name)
        if not needed():
            return list(await pipe.execute())
        # WAIT covers what this connection wrote, and so everything that came before that.
        pipe.incr(keys.FENCE).execute_command("WAIT", needed(), _TIMEOUT_MS)
        *values, _, replicas = await pipe.execute()
    if replicas < needed():
        raise redis.TimeoutError(f"only {replicas} of {needed()} replicas have the latest writes")
    return list(values)
