"""`decide worker scheduler`."""

import asyncio

from decide.scheduler.ticking import tick
from decide.settings import live
from decide.store import presence
from decide.store.connection import connect
from decide.store.running import run_worker

_TICK_EVERY = 0.2


async def run(redis_url: str) -> None:
    settings = live.of_this_process(with_secrets=False)
    name = presence.process_name("scheduler")
    async with connect(redis_url) as client:

        async def step() -> None:
            if not await tick(client, settings.current()):
                await asyncio.sleep(_TICK_EVERY)

        await run_worker(client, "scheduler", name, [step], settings.problem)
