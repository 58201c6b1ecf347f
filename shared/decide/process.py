"""What every long-running process does: outlast Redis, send heartbeats, stop when told."""

import asyncio
import contextlib
import signal
from collections.abc import Awaitable, Callable, Sequence

import structlog

from decide.store.operations import heartbeats
from decide.store.server.client import Redis
from decide.store.server.connection import OUTAGES
from decide.store.server.health import must_be_fit

Step = Callable[[], Awaitable[object]]

_RETRY_AFTER = 0.25
log = structlog.get_logger()


async def patiently(step: Step) -> None:
    """Runs a step until it gets through, however long Redis is away."""
    warned = False
    while True:
        try:
            await step()
        except OUTAGES as error:
            if not warned:
                log.warning("Redis is not available; retrying", error=str(error)[:300])
            warned = True
            await asyncio.sleep(_RETRY_AFTER)
        else:
            if warned:
                log.info("Redis is available again")
            return


async def forever(step: Step, pause: float = 0) -> None:
    while True:
        await patiently(step)
        await asyncio.sleep(pause)


async def run_worker(
    client: Redis, role: str, name: str, steps: Sequence[Step], problem: Callable[[], str | None]
) -> None:
    """Repeats each step until SIGTERM or SIGINT. Work that is cut short is claimed by another."""

    async def work() -> None:
        await patiently(lambda: must_be_fit(client))
        log.info("worker started", worker=name)
        beating = forever(
            lambda: heartbeats.beat(client, role, name, problem()), heartbeats.BEAT_EVERY
        )
        await asyncio.gather(beating, *map(forever, steps))

    task = asyncio.ensure_future(work())
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with contextlib.suppress(asyncio.CancelledError):
        await task
    with contextlib.suppress(*OUTAGES):
        await heartbeats.leave(client, name)
