"""`decide worker archive`: saves every change to the archive, and evicts old records from Redis.

It also erases what is older than `keep_for`. Any number may run.
"""

import asyncio
import contextlib
import math
import random
import time

import structlog

from decide.domain.errors import ArchiveDown, ArchiveOvertaken, WorkerProblem
from decide.runtime.process import run_worker
from decide.settings import live
from decide.settings.live import LiveSettings
from decide.settings.model import Settings
from decide.store import keys
from decide.store.archive import (
    access,
    attachments,
    changes,
    consistency,
    eviction,
    retention,
    saving,
    trimming,
)
from decide.store.archive.filters import Filter
from decide.store.operations import heartbeats
from decide.store.server import pauses
from decide.store.server.client import Redis
from decide.store.server.connection import now
from decide.store.server.health import CapacityGauge
from decide.store.startup import open_store

EVICT_EARLY_AT = 0.6
MOVE_MAIL_AT = 0.65
"""Fractions of Redis's `maxmemory` at which decisions are evicted early, and mail is archived."""

_MIN_DECISION_AGE = 5.0
_MIN_MAIL_AGE = 30.0
"""Even when memory is short, so many seconds are left for an agent to collect its answer."""

_SAVE_EVERY = 0.5
"""A large batch costs less for each decision, and one that is asked and answered is saved once."""
_IDLE_CHECK_EVERY = 8.0
"""Seconds between checks of the archive while nothing changes. Redis's timeout is longer."""
_TIDY_EVERY = 1.0
_LIST_MAILBOXES_EVERY = 30.0
_EXPIRE_MAIL_EVERY = 3600.0
_ERASE_EVERY = 3600.0
_SCRUB_EVERY = 24 * 3600.0
_NEXT_STEP = "Mend the database or its URL. If it is lost, see docs/guides/archive.md."

log = structlog.get_logger()


class Every:
    """A rate limiter: `is_due` is true at first, and then at most once in each interval."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._next = 0.0

    def is_due(self) -> bool:
        is_due = time.monotonic() >= self._next
        if is_due:
            self._next = time.monotonic() + self._seconds
        return is_due


class ArchiveWorker:
    def __init__(self, client: Redis, settings: LiveSettings) -> None:
        self._client = client
        self._settings = settings
        self._gauge = CapacityGauge(client)
        self._memory = 0.0
        """The fraction of Redis's memory that was last found in use."""
        self._mail_expiry = Every(_EXPIRE_MAIL_EVERY)
        self._mailbox_listing = Every(_LIST_MAILBOXES_EVERY)
        self._erased_at = -math.inf
        self._has_erased = True
        """Whether erased text may still lie in the database's files, as it may after a restart."""
        self._scrubbed_at = -math.inf
        self._mailboxes: list[str] = []
        self._checked = asyncio.Event()
        """Set and cleared again each time that the archive is found to work."""
        self._save_wanted = asyncio.Event()
        self._writing = asyncio.Lock()
        self._problem: WorkerProblem | None = None

    def problem(self) -> WorkerProblem | None:
        return self._problem or self._settings.problem()

    async def listen(self) -> None:
        """Cuts the wait between two saves short whenever a reader needs the latest changes."""
        async for _ in changes.requests_to_save(self._client):
            self._save_wanted.set()

    async def save(self) -> None:
        self._save_wanted.clear()
        try:
            has_more = await self._save_batch()
        except ArchiveOvertaken:
            return
        except ArchiveDown as error:
            problem = WorkerProblem(f"Nothing is being archived. {error}", _NEXT_STEP)
            if problem != self._problem:
                log.error(problem.what)
            self._problem = problem
            await asyncio.sleep(_SAVE_EVERY)
            return
        self._problem = None
        if not has_more:
            await self._wait_for_a_change()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._save_wanted.wait(), _SAVE_EVERY)

    async def _wait_for_a_change(self) -> None:
        saved = (await changes.positions(self._client)).saved
        seconds = min(max(self._time_in_redis() / 2, _SAVE_EVERY), _IDLE_CHECK_EVERY)
        await changes.wait_after(self._client, saved, seconds)

    def _time_in_redis(self) -> float:
        """For how many seconds a decision stays in Redis after its last change."""
        settings = self._settings.current()
        age = min(settings.archive_after, retention.shortest(settings))
        return min(age, _MIN_DECISION_AGE) if self._memory >= EVICT_EARLY_AT else age

    async def _save_batch(self) -> bool:
        async with self._writing:
            state = await consistency.enforce(self._client)
            self._checked.set()
            self._checked.clear()
            return await saving.save(self._client, state)

    async def tidy(self) -> None:
        """Takes out of Redis what has been saved for long enough."""
        await asyncio.sleep(_TIDY_EVERY)
        await self._checked.wait()  # If the archive turns out to be lost, Redis has the only copy.
        await pauses.must_not_be_paused(self._client)
        if self._problem:
            return
        settings = self._settings.current()
        moment = await now(self._client)
        self._memory = (await self._gauge.read()).memory
        age = self._time_in_redis()
        position: int | None = 0
        while position is not None:
            position = await eviction.sweep(self._client, position, moment - age)
        groups = [keys.NOTIFIER_GROUP, *([keys.BRIDGE_GROUP] if settings.beads.roots else [])]
        with contextlib.suppress(ArchiveDown):  # `save` reports the outage.
            await trimming.trim_events(self._client, moment - age, groups)
            while self._memory >= MOVE_MAIL_AT and await self._move_mail(moment - _MIN_MAIL_AGE):
                self._memory = (await self._gauge.read()).memory
            if self._mail_expiry.is_due():
                await trimming.expire_mail(self._client, moment)
                await access.catch_up(self._client)  # So that every question that has one is there.
                await attachments.delete_unused(moment)

    async def erase(self) -> None:
        """Makes one pass over the decisions that are older than `keep_for`."""
        await asyncio.sleep(_TIDY_EVERY)
        await self._checked.wait()
        settings = self._settings.current()
        shortest = retention.shortest(settings)
        is_due = time.monotonic() - self._erased_at > min(shortest / 10, _ERASE_EVERY)
        # While the settings file is broken, it may be on its way to a longer `keep_for`.
        if math.isinf(shortest) or not is_due or self.problem():
            return
        moment = await now(self._client)
        with contextlib.suppress(ArchiveDown):  # `save` reports the outage.
            for wanted in retention.filters(settings, moment):
                await self._erase_all(settings, wanted, moment)
            since_scrub = time.monotonic() - self._scrubbed_at
            if self._has_erased and since_scrub > min(shortest, _SCRUB_EVERY):
                await access.run(lambda database: database.drop_deleted_text(), timeout=None)
                self._has_erased = False
                self._scrubbed_at = time.monotonic()
        self._erased_at = time.monotonic()

    async def _erase_all(self, settings: Settings, wanted: Filter, moment: float) -> None:
        after = None
        while self._settings.current() is settings:
            started = time.monotonic()
            async with self._writing:
                await consistency.enforce(self._client)
                after, count = await retention.erase_some(
                    self._client, settings, wanted, after, moment
                )
            if count:
                log.info("erased, as `keep_for` says", decisions=count)
                self._has_erased = True
            if after is None:
                return
            await asyncio.sleep(time.monotonic() - started)  # Saves get half of the time at least.

    async def _move_mail(self, before: float) -> bool:
        if self._mailbox_listing.is_due():
            self._mailboxes = await trimming.mailboxes(self._client)
        random.shuffle(self._mailboxes)
        async with self._writing:
            state = await consistency.enforce(self._client)
            return await trimming.move_mail(self._client, state, self._mailboxes, before)


async def run(redis_url: str) -> None:
    settings = live.of_this_process(with_secrets=False)
    name = heartbeats.process_name("archive")
    async with open_store(redis_url) as client:
        worker = ArchiveWorker(client, settings)
        steps = [worker.listen, worker.save, worker.tidy, worker.erase]
        await run_worker(client, "archive", name, steps, worker.problem)
