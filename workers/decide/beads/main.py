"""`decide worker beads`."""

import asyncio

from decide.beads.worker import BeadWorker
from decide.runtime.process import run_worker
from decide.settings import live
from decide.store import keys
from decide.store.operations import heartbeats
from decide.store.queues.consumer import Consumer
from decide.store.startup import open_store

_PREFETCH_EVERY = 2.0


async def run(redis_url: str) -> None:
    settings = live.of_this_process(with_secrets=False)
    name = heartbeats.process_name("beads")
    async with open_store(redis_url) as client:
        consumer = Consumer(client, (keys.COMMANDS, keys.REQUESTS), keys.BEADS_GROUP, name)
        worker = BeadWorker(client, settings)

        async def step() -> None:
            await worker.process(await consumer.read())

        async def prefetch() -> None:
            await worker.prefetch()
            await asyncio.sleep(_PREFETCH_EVERY)

        await run_worker(client, "beads", name, [step, prefetch], settings.problem)
