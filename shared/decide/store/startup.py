"""How a process opens the store: checked against the archive, and upgraded if it is old."""

import asyncio
from collections.abc import Callable

import redis.asyncio
import structlog

from decide.domain.errors import Paused
from decide.domain.stored import FORMAT
from decide.settings.environment import archive_url
from decide.store import keys
from decide.store.archive import consistency
from decide.store.operations import heartbeats
from decide.store.progress import Progress, once_a_second
from decide.store.recovery import reconciling
from decide.store.server import health, pauses
from decide.store.server.client import Redis
from decide.store.server.connection import connect
from decide.store.upgrades import formats, old_archive

log = structlog.get_logger()

_FIRST_FORMAT_TO_PAUSE = 4
"""From this format on, the old release's workers stop writing while the store is paused."""


def open_store(url: str, kind: type[redis.asyncio.Redis] = redis.asyncio.Redis) -> Redis:
    """A client for the service's own processes. No command reaches an unchecked Redis."""
    archive_url()  # This refuses a deployment that has no archive.

    async def check() -> None:
        async with connect(url) as client:
            await consistency.enforce_after_a_restart(client)

    return connect(url, kind, check)


async def prepare(client: Redis, say: Callable[[str], object] = log.info) -> None:
    """Refuses a Redis that could lose data, upgrades an old store, and fails while it is paused."""
    await health.must_keep_its_data(client)
    await upgrade(client, once_a_second(say))
    if await pauses.kind(client) or not await client.exists(keys.STORE_ID):
        await consistency.enforce(client)


async def upgrade(client: Redis, progress: Progress) -> None:
    """Brings a store in an earlier format up to date. Other processes wait meanwhile."""
    if not await _is_to_be_upgraded(client):
        return
    async with reconciling.alone(client):
        if not await _is_to_be_upgraded(client):
            return
        mismatch = None
        if not await client.exists(keys.UPGRADING_FROM):
            mismatch = (await consistency.compare(client)).mismatch
            mismatch = mismatch or await old_archive.mismatch(client)
        if mismatch:
            raise Paused(consistency.REASONS[mismatch])
        if await formats.stored_format(client) < _FIRST_FORMAT_TO_PAUSE:
            await _until_old_workers_have_stopped(client)
        log.info("upgrading the store", to_format=FORMAT)
        async with reconciling.paused(client, "upgrade"):
            await reconciling.reconcile(client, None, progress)
        log.info("the store is upgraded")


async def _is_to_be_upgraded(client: Redis) -> bool:
    pause = await pauses.kind(client)
    return pause == "upgrade" or (not pause and await formats.stored_format(client) < FORMAT)


async def _until_old_workers_have_stopped(client: Redis) -> None:
    """A worker of this release sends no heartbeat before the upgrade, so any is an old one's."""
    if await heartbeats.alive(client):
        log.warning("waiting to upgrade the store, until the old release's workers have stopped")
    while await heartbeats.alive(client):  # noqa: ASYNC110
        await asyncio.sleep(0.25)
