"""Whether a Redis keeps what it is given, and how much room it has left."""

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
from decide.store.upgrades import steps as upgrades

_MEASURE_EVERY = 0.5
log = structlog.get_logger()


async def must_be_fit(client: Redis) -> None:
    """Refuses a Redis that could lose data, and brings its store up to this release's format."""
    # First, because it fails while Redis loads its data, when INFO would say that it keeps none.
    if await client.exists(keys.RESTORING):
        raise BadSettings("A restore into this store did not finish. Run `decide restore` again.")
    state = await client.info()
    faults = []
    if (policy := state.get("maxmemory_policy", "noeviction")) != "noeviction":
        faults.append(f"may evict data (maxmemory-policy is {policy}; set noeviction)")
    if not state.get("aof_enabled"):
        faults.append("does not persist each write (set appendonly yes)")
    if faults and not environment().redis_disposable:
        raise BadSettings(
            f"This Redis {' and '.join(faults)}. If losing its data does not matter, set "
            "DECIDE_REDIS_DISPOSABLE=1."
        )
    with contextlib.suppress(redis.ResponseError):  # Managed servers have no CONFIG.
        if not faults and await client.config_get("appendfsync") != {"appendfsync": "always"}:
            log.warning("appendfsync is not always, so a power cut can lose acknowledged writes")
    await upgrades.bring_up_to_date(client)


class Gauge:
    """Measures the memory and disk that are left, at most twice a second while there is plenty."""

    def __init__(self, client: Redis) -> None:
        self._client, self._folder = client, own_files.folder()
        self._measured_at, self._memory, self._disk_full = -_MEASURE_EVERY, 0.0, False
        self.used = self.limit = 0
        """In bytes. A limit of 0 is none."""

    async def read(self) -> Capacity:
        # Near the limit, a burst of large questions could fill what is left between two looks.
        if self._memory > 0.25 or time.monotonic() - self._measured_at >= _MEASURE_EVERY:
            self._measured_at = time.monotonic()
            await self._measure()
        return Capacity(self._memory, self._disk_full)

    async def _measure(self) -> None:
        state = await self._client.info("memory", "persistence")
        self.used = used = state.get("used_memory", 0) - state.get("mem_not_counted_for_evict", 0)
        self.limit = state.get("maxmemory", 0)
        self._memory = used / self.limit if self.limit else 0
        is_low = own_files.is_disk_full(self._folder)
        self._disk_full = is_low or state.get("aof_last_write_status") == "err"


async def is_up(client: Redis) -> bool:
    """True once Redis has loaded its data. Until then this fails as an outage does."""
    await client.exists(keys.FORMAT)
    return True
