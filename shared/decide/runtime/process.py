"""The main loop of a long-running process: retries in an outage, heartbeats and shutdown."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Awaitable, Callable, Mapping, Sequence

import structlog

from decide.domain.errors import BadSettings, DecideError, WorkerProblem
from decide.store import startup
from decide.store.operations import heartbeats
from decide.store.server import faults, pauses
from decide.store.server.client import Redis
from decide.store.server.connection import OUTAGES

Step = Callable[[], Awaitable[object]]

_RETRY_AFTER = 0.25
_REPORT_TIMEOUT = 2.0
_FAILURE_SHOWN_FOR = 60.0
"""Seconds for which a crash shows in the status, so that a crash loop is visible."""
log = structlog.get_logger()


async def with_retries(step: Step) -> None:
    """Retries a step until it succeeds, however long Redis or the archive is unavailable."""
    warned = False
    while True:
        try:
            await step()
        except OUTAGES as error:
            if not warned:
                log.warning("the store is not available; retrying", error=str(error)[:400])
            warned = True
            await asyncio.sleep(_RETRY_AFTER)
        else:
            if warned:
                log.info("the store is available again")
            return


async def forever(step: Step, pause: float = 0) -> None:
    while True:
        await with_retries(step)
        await asyncio.sleep(pause)


async def run_until_stopped(workers: Mapping[str, Step]) -> None:
    """Runs the workers of these roles side by side, until SIGTERM or SIGINT."""

    async def run(role: str) -> None:
        structlog.contextvars.bind_contextvars(role=role)
        await workers[role]()

    running = asyncio.gather(*map(run, workers))
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, running.cancel)
    with contextlib.suppress(asyncio.CancelledError):
        await running


async def run_worker(
    client: Redis,
    role: str,
    name: str,
    steps: Sequence[Step],
    problem: Callable[[], WorkerProblem | None],
) -> None:
    """Repeats each step until it is cancelled. Work that is cut short is claimed by another."""

    async def beat() -> None:
        with pauses.ignored():  # A worker that waits for a pause to end is alive.
            await heartbeats.beat(client, role, name, problem())

    try:
        with contextlib.suppress(asyncio.CancelledError):
            await with_retries(lambda: startup.prepare(client))
            log.info("worker started", worker=name)
            await asyncio.gather(forever(beat, heartbeats.BEAT_EVERY), *map(forever, steps))
    except BadSettings:
        raise
    except Exception as error:
        try:
            async with asyncio.timeout(_REPORT_TIMEOUT):
                await _report_failure(client, role, name, error)
        finally:
            os._exit(1)  # A thread or a task that will not end must not keep it half alive.
    with contextlib.suppress(*OUTAGES):
        await heartbeats.leave(client, name)


async def _report_failure(client: Redis, role: str, name: str, error: Exception) -> None:
    log.error("the worker failed", exc_info=error)
    cause = str(error) if isinstance(error, DecideError) else f"{type(error).__name__}."
    what = f"A {role} worker failed: {cause}"
    next_step = "Its log has the details."
    await faults.note(client, f"{role} failed", what, next_step, _FAILURE_SHOWN_FOR)
    await heartbeats.leave(client, name)
