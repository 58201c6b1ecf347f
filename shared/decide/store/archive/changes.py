"""The change log: which keys each commit wrote, until the archive has saved them.

An entry's **position** is the time of its commit in microseconds, and only ever grows. The last
entry that was saved stays in the log, as proof that this Redis is no older than the archive.
"""

import json
from collections.abc import AsyncIterator
from typing import NamedTuple

from decide.store import keys
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit


class Positions(NamedTuple):
    last: int
    """The position of the latest change."""
    saved: int
    """The archive is known to have every change up to here."""


class Change(NamedTuple):
    position: int
    keys: list[str]


async def positions(client: Redis) -> Positions:
    scores = await client.zmscore(keys.POSITIONS, list(Positions._fields))
    return Positions(*(int(score or 0) for score in scores))


async def after(client: Redis, position: int, limit: int) -> list[Change]:
    entries = await client.xrange(keys.CHANGES, f"({position}-0", "+", limit)
    return [Change(int(name[:-2]), json.loads(fields["keys"])) for name, fields in entries]


async def wait_after(client: Redis, position: int, seconds: float) -> None:
    """Returns once there is a change after this position, or the time is up."""
    await client.xread({keys.CHANGES: f"{position}-0"}, 1, int(seconds * 1000))


async def contains(client: Redis, position: int) -> bool:
    return bool(await client.xrange(keys.CHANGES, f"{position}-0", f"{position}-0"))


async def mark_saved(client: Redis, position: int) -> None:
    commit = Commit().even_when_full()
    commit.write("ZADD", keys.POSITIONS, "GT", str(position), "saved")
    commit.write("XTRIM", keys.CHANGES, "MINID", f"{position}-0")
    await commits.apply(client, [commit])


async def requests_to_save(client: Redis) -> AsyncIterator[None]:
    """Yields whenever a reader is waiting for the archive to catch up. It never ends."""
    async with client.pubsub(ignore_subscribe_messages=True) as subscription:
        await subscription.subscribe(keys.SAVE_WANTED)
        while True:
            if await subscription.get_message(timeout=5.0):
                yield


async def seconds_behind(client: Redis, now: float) -> float:
    """For how long the oldest unsaved change has waited."""
    oldest = await after(client, (await positions(client)).saved, 1)
    return now - oldest[0].position / 1e6 if oldest else 0
