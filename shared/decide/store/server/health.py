"""Checks that Redis persists its data, and measures its free memory and disk."""

import contextlib
import time

import redis
import structlog

from decide.domain.errors import BadSettings
from decide.domain.handlers.capacity import Capacity
from decide.settings.environment import environment
from decide.store import keys
from decide.store.server import own_files
from decide.store.server.client import Redis

_MEASURE_EVERY = 0.5
log = structlog.get_logger()


async def must_keep_its_data(client: Redis) -> None:
    """Refuses a Redis that could lose what it is given."""
    await is_up(client)  # While Redis loads its data, INFO would say that it keeps none.
    state = await client.info()
    policy = state.get("maxmemory_policy", "noeviction")
    if policy != "noeviction":
        raise BadSettings(
            f"This Redis may evict data (maxmemory-policy is {policy}). Set it to noeviction."
        )
    if state.get("aof_enabled"):
        with contextlib.suppress(redis.ResponseError):  # Managed servers have no CONFIG.
            if await client.config_get("appendfsync") != {"appendfsync": "always"}:
                log.warning("appendfsync is not always, so a power cut can lose the last writes")
    elif not environment().redis_disposable:
        raise BadSettings(
            "This Redis does not persist each write. Set appendonly yes. If it has no such "
            "setting, and you accept that a restart loses what is not yet in the archive, set "
            "DECIDE_REDIS_DISPOSABLE=1."
        )


class CapacityGauge:
    """Measures the memory and disk that are left, at most twice a second while there is plenty."""

    def __init__(self, client: Redis) -> None:
        self._client = client
        self._folder = own_files.folder()
        self._measured_at = -_MEASURE_EVERY
        self._memory = 0.0
        self._disk_full = False
        self.used = 0
        self.limit = 0
        """In bytes. A limit of 0 is none."""

    async def read(self) -> Capacity:
        # Near the limit, a burst of large questions could fill what is left between two looks.
        if self._memory > 0.25 or time.monotonic() - self._measured_at >= _MEASURE_EVERY:
            self._measured_at = time.monotonic()
            await self._measure()
        return Capacity(self._memory, self._disk_full)

    async def _measure(self) -> None:
        state = await self._client.info("memory", "persistence")
        self.used = state.get("used_memory", 0) - state.get("mem_not_counted_for_evict", 0)
        self.limit = state.get("maxmemory", 0)
        self._memory = self.used / self.limit if self.limit else 0
        is_low = own_files.is_disk_full(self._folder)
        self._disk_full = is_low or state.get("aof_last_write_status") == "err"


async def is_up(client: Redis) -> bool:
    """True once Redis has loaded its data. Until then this fails as an outage does."""
    await client.exists(keys.FORMAT)
    return True
