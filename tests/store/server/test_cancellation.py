import asyncio

import pytest

from decide.store.server.batching import BatchingRedis
from decide.store.server.connection import connect

COMMANDS = {
    "alone": lambda client: client.time(),
    "in a pipeline": lambda client: client.pipeline().time().time().execute(),
    "in a batch": lambda client: client.get("absent"),
}


@pytest.mark.anyio
@pytest.mark.parametrize("sent", COMMANDS)
async def test_a_task_stops_at_whatever_point_of_a_command_it_is_cancelled(redis_server, sent):
    async def send_until(cancelled):
        while not cancelled.is_set():
            await COMMANDS[sent](client)

    async with connect(redis_server.url, BatchingRedis) as client:
        for turns_of_the_loop in range(60):
            cancelled = asyncio.Event()
            task = asyncio.create_task(send_until(cancelled))
            for _ in range(turns_of_the_loop):
                await asyncio.sleep(0)
            task.cancel()
            cancelled.set()
            await asyncio.wait([task])
            assert task.cancelled()
            assert await client.echo("no stale reply") == "no stale reply"
