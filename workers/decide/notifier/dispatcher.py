"""Hands each contact that is owed something to an RQ job, with a worker of its own."""

import asyncio
import contextlib
import threading

import structlog
from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

from decide.delivery.pacing import GIVE_UP_AFTER
from decide.notifier import courier
from decide.settings.live import LiveSettings
from decide.store.access.roster import Staffing
from decide.store.notices import outbox
from decide.store.server.client import Redis
from decide.store.server.connection import OUTAGES, connect_for_rq, now

QUEUE = "decide-deliveries"

_LOOK_EVERY = 0.25
_JOB_TIMEOUT = 120
log = structlog.get_logger()


class ThreadWorker(SimpleWorker):
    """Runs jobs in a thread, so that a hanging channel holds up only itself."""

    death_penalty_class = TimerDeathPenalty

    def _install_signal_handlers(self) -> None:
        """Signals belong to the main thread."""

    def subscribe(self) -> None:
        """RQ's remote commands are not used, and their thread can stall a worker's exit."""


class Dispatcher:
    def __init__(self, client: Redis, redis_url: str, settings: LiveSettings) -> None:
        self._client, self._settings = client, settings
        self._staffing = Staffing(client, settings.current)
        self._queue = Queue(QUEUE, connect_for_rq(redis_url), serializer=JSONSerializer)
        self._used: object = None
        self.something_owed = asyncio.Event()

    async def step(self) -> None:
        if (settings := self._settings.current()) is not self._used:
            # A mended URL or changed quiet hours should not wait for the next retry or morning.
            await outbox.retry(self._client, since=await now(self._client) - GIVE_UP_AFTER)
            self._used = settings
        self.something_owed.clear()
        staffed = await self._staffing.current()
        lease, contacts = await outbox.claim_contacts(
            self._client, lambda contact: not staffed.conversation(contact)
        )
        for contact in contacts:
            threading.Thread(target=self._serve, args=(contact, lease), daemon=True).start()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LOOK_EVERY):
                await self.something_owed.wait()

    def _serve(self, contact: str, lease: str) -> None:
        # The outbox is the record: if this job is lost, its lease runs out and another is made.
        try:
            self._queue.enqueue(
                courier.deliver,
                contact,
                lease,
                job_timeout=_JOB_TIMEOUT,
                ttl=_JOB_TIMEOUT,
                result_ttl=0,
                failure_ttl=_JOB_TIMEOUT,
            )
            ThreadWorker(
                [self._queue], connection=self._queue.connection, serializer=JSONSerializer
            ).work(burst=True, logging_level="CRITICAL")
        except OUTAGES:
            log.warning("a delivery job could not start, and stays owed", contact=contact)
