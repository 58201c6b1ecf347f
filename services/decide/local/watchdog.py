"""Kills a worker whose heartbeat has stopped, so that the supervisor starts it again."""

import asyncio
import contextlib
import time

import psutil
import structlog

from decide.local.supervisor import Child, Supervisor
from decide.store.operations import heartbeats
from decide.store.operations.heartbeats import Heartbeat
from decide.store.server.connection import OUTAGES, connect

_CHECK_INTERVAL = 5.0
_SILENCE_ALLOWED = 10.0
_STARTUP_ALLOWED = 60.0
"""All in seconds. A heartbeat lasts 5, so a worker is killed about 15 after its last one."""
log = structlog.get_logger()


def is_beating(child: Child, alive: list[Heartbeat]) -> bool:
    """Whether each worker that the child runs has one of these heartbeats."""
    assert child.process
    in_its_name = f":{child.process.pid}:"
    return {beat.role for beat in alive if in_its_name in beat.name}.issuperset(child.roles)


class Watchdog:
    def __init__(self, supervisor: Supervisor, redis_url: str) -> None:
        self._supervisor = supervisor
        self._url = redis_url
        self._checked_at = time.monotonic()
        self._checks_left: dict[int, float] = {}

    def look(self) -> None:
        """Kills each worker that has had no heartbeat for too many checks in a row.

        Counting checks instead of time means that a Redis outage or a laptop's sleep kills nothing.
        """
        if time.monotonic() - self._checked_at < _CHECK_INTERVAL:
            return
        self._checked_at = time.monotonic()
        try:
            live_workers = asyncio.run(self._fetch_live_workers())
        except OUTAGES:
            return
        before = self._checks_left
        self._checks_left = {}
        for child in self._supervisor.running():
            if child.roles and child.process:
                pid = child.process.pid
                left = before.get(pid, _STARTUP_ALLOWED / _CHECK_INTERVAL) - 1
                self._checks_left[pid] = (
                    _SILENCE_ALLOWED / _CHECK_INTERVAL if is_beating(child, live_workers) else left
                )
                if self._checks_left[pid] <= 0:
                    log.warning("a worker's heartbeat has stopped; killing it", child=child.name)
                    with contextlib.suppress(psutil.Error):
                        child.process.kill()

    async def _fetch_live_workers(self) -> list[Heartbeat]:
        async with asyncio.timeout(1), connect(self._url) as client:
            return await heartbeats.alive(client)
