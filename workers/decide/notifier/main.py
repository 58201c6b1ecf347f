"""`decide worker notifier`."""

from decide.notifier import planner
from decide.notifier.dispatcher import Dispatcher
from decide.settings import live
from decide.store import keys, presence
from decide.store.connection import connect
from decide.store.consumer import Consumer
from decide.store.running import run_worker


async def run(redis_url: str) -> None:
    settings = live.of_this_process(with_secrets=True)
    name = presence.process_name("notifier")
    async with connect(redis_url) as client:
        consumer = Consumer(client, [keys.EVENTS], keys.NOTIFIER_GROUP, name)
        dispatcher = Dispatcher(client, redis_url, settings)

        async def plan() -> None:
            if await planner.plan(client, await consumer.read(), settings.current()):
                dispatcher.something_owed.set()

        await run_worker(client, "notifier", name, [plan, dispatcher.step], settings.problem)
