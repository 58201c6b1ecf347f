"""Queues an RQ job for each contact that has notices to send, and runs the RQ workers."""

import asyncio
import contextlib

from rq import Queue
from rq.serializers import JSONSerializer

from decide.delivery.pacing import GIVE_UP_AFTER
from decide.notifier import jobs, threads
from decide.notifier.worker_pool import WorkerPool
from decide.settings.live import LiveSettings
from decide.store.access.roster import RosterCache
from decide.store.notices import outbox
from decide.store.server.client import Redis
from decide.store.server.connection import connect_for_rq, now

QUEUE = "decide-deliveries"

_POLL_INTERVAL = 0.25
_IDLE_POLL_INTERVAL = 1.5
"""While no notice waits. This process's planner cuts either interval short."""
_JOB_TIMEOUT = jobs.TURN_TIMEOUT + 10
"""RQ's limit is a backstop: it cannot interrupt a thread that is waiting."""
_STOP_TIMEOUT = 1.0


class Dispatcher:
    def __init__(self, client: Redis, redis_url: str, settings: LiveSettings, name: str) -> None:
        """Must be called in the event loop that `client` uses. Deliveries share both."""
        self._client = client
        self._settings = settings
        self._roster_cache = RosterCache(client, settings)
        self._queue = Queue(QUEUE, connect_for_rq(redis_url), serializer=JSONSerializer)
        shared = jobs.Resources(asyncio.get_running_loop(), client, settings)
        self._workers = WorkerPool(self._queue, name, lambda: jobs.resources.set(shared))
        self._last_settings: object = None
        self.work_queued = asyncio.Event()

    async def step(self) -> None:
        self._workers.top_up()
        settings = self._settings.current()
        if settings is not self._last_settings:
            # A mended URL or changed quiet hours should not wait for the next retry or morning.
            await outbox.retry(self._client, since=await now(self._client) - GIVE_UP_AFTER)
            self._last_settings = settings
        self.work_queued.clear()
        is_idle = await outbox.is_empty(self._client)
        if not is_idle:
            await self._dispatch()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_IDLE_POLL_INTERVAL if is_idle else _POLL_INTERVAL):
                await self.work_queued.wait()

    async def _dispatch(self) -> None:
        with_people = await self._roster_cache.current()
        lease, contacts = await outbox.claim_contacts(
            self._client, lambda contact: not with_people.conversation(contact)
        )
        if contacts:
            await threads.run(lambda: self._enqueue(contacts, lease))

    async def stop(self) -> None:
        """Stops the workers. A delivery that is cut short stays in the outbox."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_STOP_TIMEOUT):
                await threads.run(self._workers.stop)

    def _enqueue(self, contacts: list[str], lease: str) -> None:
        # The outbox is the record: if a job is lost, its lease runs out and another is made.
        prepared = [
            Queue.prepare_data(
                jobs.deliver,
                (contact, lease),
                timeout=_JOB_TIMEOUT,
                ttl=_JOB_TIMEOUT,
                result_ttl=0,
                failure_ttl=_JOB_TIMEOUT,
            )
            for contact in contacts
        ]
        self._queue.enqueue_many(prepared)
