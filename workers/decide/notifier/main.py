"""`decide worker notifier`: turns decisions' events into notices, and sends them."""

import asyncio

from decide.notifier import planner
from decide.notifier.dispatcher import Dispatcher
from decide.runtime.process import run_worker
from decide.settings import live
from decide.store import keys
from decide.store.access.roster import RosterCache
from decide.store.operations import heartbeats
from decide.store.queues.consumer import BATCH, Consumer
from decide.store.startup import open_store

_GATHER_FOR = 0.02
"""A pause that lets events accumulate into larger batches, since each batch costs one fsync."""


async def run(redis_url: str) -> None:
    settings = live.of_this_process(with_secrets=True)
    name = heartbeats.process_name("notifier")
    async with open_store(redis_url) as client:
        consumer = Consumer(client, [keys.EVENTS], keys.NOTIFIER_GROUP, name)
        dispatcher = Dispatcher(client, redis_url, settings, name)
        roster_cache = RosterCache(client, settings)

        async def plan() -> None:
            entries = await consumer.read()
            if entries and await planner.plan(client, entries, await roster_cache.current()):
                dispatcher.work_queued.set()
            if len(entries) < BATCH:
                await asyncio.sleep(_GATHER_FOR)

        await run_worker(client, "notifier", name, [plan, dispatcher.step], settings.problem)
        await dispatcher.stop()
