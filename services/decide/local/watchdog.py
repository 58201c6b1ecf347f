"""Kills a worker whose heartbeat has stopped, so that the supervisor starts it again."""

import asyncio
import contextlib
import time

import psutil
import structlog

from decide.domain.model.kinds import WORKERS
from decide.local.supervisor import Supervisor
from decide.store.operations import heartbeats
from decide.store.server.connection import OUTAGES, connect

_LOOK_EVERY = 2.0
_SILENT_FOR = 10.0
_TO_START = 60.0
"""A heartbeat counts for 5 seconds, so a worker is killed some 15 seconds after its last."""
log = structlog.get_logger()


def is_among(pid: int, names: list[str]) -> bool:
    return any(f":{pid}:" in name for name in names)


class Watchdog:
    def __init__(self, supervisor: Supervisor, redis_url: str) -> None:
        self._supervisor = supervisor
        self._url = redis_url
        self._looked_at = time.monotonic()
        self._looks_left: dict[int, float] = {}

    def look(self) -> None:
        """It counts looks, not time, so that an outage or a laptop's sleep counts for nothing."""
        if time.monotonic() - self._looked_at < _LOOK_EVERY:
            return
        self._looked_at = time.monotonic()
        try:
            beating = asyncio.run(self._beating())
        except OUTAGES:
            return
        before = self._looks_left
        self._looks_left = {}
        for child in self._supervisor.children:
            if child.name in WORKERS and child.process and child.exit_code is None:
                pid = child.process.pid
                left = before.get(pid, _TO_START / _LOOK_EVERY) - 1
                self._looks_left[pid] = (
                    _SILENT_FOR / _LOOK_EVERY if is_among(pid, beating) else left
                )
                if self._looks_left[pid] <= 0:
                    log.warning("a worker's heartbeat has stopped; killing it", child=child.name)
                    with contextlib.suppress(psutil.Error):
                        child.process.kill()

    async def _beating(self) -> list[str]:
        async with asyncio.timeout(1), connect(self._url) as client:
            return [each.name for each in await heartbeats.alive(client)]
