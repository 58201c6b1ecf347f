"""`decide worker beads`."""

from decide.beads.worker import BeadWorker
from decide.settings import live
from decide.store import keys, presence
from decide.store.connection import connect
from decide.store.consumer import Consumer
from decide.store.running import run_worker


async def run(redis_url: str) -> None:
    settings = live.of_this_process(with_secrets=False)
    name = presence.process_name("beads")
    async with connect(redis_url) as client:
        consumer = Consumer(client, (keys.COMMANDS, keys.REQUESTS), keys.BEADS_GROUP, name)
        worker = BeadWorker(client, settings.current)

        async def step() -> None:
            await worker.process(await consumer.read())

        await run_worker(client, "beads", name, [step], settings.problem)
