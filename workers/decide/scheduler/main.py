"""`decide worker scheduler`."""

import asyncio

from decide.process import run_worker
from decide.scheduler.due_timers import tick
from decide.settings import live
from decide.store.operations import heartbeats
from decide.store.server.connection import connect

_TICK_EVERY = 0.2


async def run(redis_url: str) -> None:
    settings = live.of_this_process(with_secrets=False)
    name = heartbeats.process_name("scheduler")
    async with connect(redis_url) as client:

        async def step() -> None:
            if not await tick(client, settings.current()):
                await asyncio.sleep(_TICK_EVERY)

        await run_worker(client, "scheduler", name, [step], settings.problem)
