"""Reconciles Redis and the archive. Every step is idempotent, so a killed run can be repeated."""

import contextlib
from collections.abc import AsyncIterator

from decide.domain.errors import BadSettings
from decide.domain.stored import FORMAT, Restoration
from decide.store import keys
from decide.store.archive import access, chain, consistency
from decide.store.archive.consistency import Mismatch
from decide.store.decisions import records
from decide.store.progress import Progress
from decide.store.recovery import merging, older_archive, older_redis, rebuilding
from decide.store.recovery.merging import Findings
from decide.store.server import commit as commits
from decide.store.server import pauses
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import now
from decide.store.server.leases import Lease
from decide.store.upgrades import formats, from_format_1, from_format_2, old_archive

_LEASE = 10.0
_REASONS: dict[pauses.Kind, str] = {
    "upgrade": "The store is being upgraded. The log shows how far that has got.",
    "restore": "A restore is under way. If it was cut short, run `decide restore` again.",
    "recovery": "A recovery is under way. If it was cut short, run `decide doctor --recover`.",
}


@contextlib.asynccontextmanager
async def alone(client: Redis) -> AsyncIterator[None]:
    """Waits until no other upgrade, restore or recovery is running."""
    with pauses.ignored():
        async with Lease(client, keys.MAINTENANCE_LEASE, _LEASE).held():
            yield


@contextlib.asynccontextmanager
async def paused(client: Redis, kind: pauses.Kind) -> AsyncIterator[None]:
    """Pauses the store for a job. If the job fails, the store stays paused."""
    pause = Commit(writes=[("SET", keys.PAUSED, pauses.stored(kind, _REASONS[kind]))])
    pause.write("PUBLISH", keys.CREDENTIALS, "")  # Every API process forgets who its callers are.
    await commits.apply(client, [pause.even_when_full()])
    yield
    await client.delete(keys.PAUSED)


async def reconcile(
    client: Redis, mismatch: Mismatch | None, progress: Progress, queue_prefix: str = ""
) -> Findings:
    """Merges Redis into the archive, rebuilds it, and upgrades whatever is in an earlier format.

    Redis's records count as the newer ones, unless `mismatch` says that it is behind.
    `queue_prefix` stands before the names of the queues whose entries need upgrading.
    """
    findings = Findings()
    is_redis_older = mismatch == "redis is behind"
    old_format = await formats.stored_format(client)
    state = await access.run(lambda database: database.create(), timeout=None)
    if not state.is_rebuilding:
        if mismatch:
            await chain.note_recovery(client, is_archive_older=not is_redis_older)
        await old_archive.copy(client, state, progress)
        if mismatch == "archive is behind":
            await older_archive.note_lost_endings(client)
        await merging.merge(client, findings, progress, is_redis_older=is_redis_older)
        if not (is_redis_older and state.seen):  # An archive of format 2 had no registry.
            await merging.save_the_registry(client)
        if is_redis_older:
            await older_redis.keep_its_restrictions(client, state)
            await older_redis.set_old_commands_aside(client, state, findings)
            await older_redis.replace_its_streams(client)
        # Up to here, the release that wrote an earlier format could still open the store.
        await formats.begin_upgrade(client, old_format)
        store_id = await client.get(keys.STORE_ID) if not state.seen else None
        await access.write(
            lambda sql: sql.set_state(is_rebuilding=True, store_id=store_id or state.store_id)
        )
    state = await access.read_unchecked(lambda sql: sql.state())
    await rebuilding.rebuild(client, state, progress, notify_again=is_redis_older)
    findings.cancelled = await older_archive.cancel_lost_endings(client)
    # These steps change several records at once, so each record must be in today's format first.
    if old_format <= 1:
        await from_format_1.upgrade(client, queue_prefix)
    if old_format <= 2:
        await from_format_2.upgrade(client)
    if old_format < FORMAT:
        await formats.end_upgrade(client)
    return findings


async def void_unused_approvals(client: Redis) -> None:
    """After a loss, an approval that looks unused may have had its run, so none can be used."""
    restoration = Restoration(id="last", at=await now(client))
    key = keys.record((Restoration, restoration.id))
    await commits.write(client, "SET", key, records.encode(restoration))


async def recover(client: Redis, progress: Progress) -> tuple[Mismatch | None, int, Findings]:
    """Makes the stores agree. Returns the mismatch, the archive's last position and findings."""
    async with alone(client):
        if await pauses.kind(client) == "restore":
            await pauses.must_not_be_paused(client)
        state, mismatch = await consistency.compare(client)
        mismatch = mismatch or await old_archive.mismatch(client)
        if mismatch == "strangers":
            raise BadSettings(consistency.REASONS[mismatch])
        async with paused(client, "recovery"):
            findings = await reconcile(client, mismatch, progress)
            if mismatch:
                await void_unused_approvals(client)
    return mismatch, state.seen if state else 0, findings
