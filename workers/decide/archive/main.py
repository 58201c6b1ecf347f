"""`decide worker archive`. It idles unless an archive is named. Any number may run."""

import asyncio
import random
import time

import structlog

from decide.domain.errors import ArchiveDown, Trouble
from decide.process import run_worker
from decide.settings import live
from decide.settings.environment import archive_url
from decide.settings.live import LiveSettings
from decide.store import keys
from decide.store.archive import access, adoption, due, moving, trimming, writing
from decide.store.archive.writing import Writer
from decide.store.operations import heartbeats
from decide.store.server.client import Redis
from decide.store.server.connection import connect, now
from decide.store.server.health import Gauge

SHORT, VERY_SHORT = 0.6, 0.65
"""At these shares of Redis's `maxmemory`, decisions leave early, and then mail does too."""
_YOUNGEST_DECISION, _YOUNGEST_MAIL = 5.0, 30.0
"""Even then, so many seconds are left for an agent to collect its answer."""
_REST, _BETWEEN_BATCHES, _RETRY_AFTER = 1.0, 0.03, 2.0
_CHECK_EVERY, _LIST_MAILBOXES_EVERY, _EXPIRE_MAIL_EVERY = 5.0, 30.0, 3600.0
_NEXT_STEP = "Mend the database or its URL. If it is lost, see docs/archive.md."
log = structlog.get_logger()


class Every:
    """Says yes at once, and then at most once in so many seconds."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._next = seconds, 0.0

    def is_due(self) -> bool:
        if is_due := time.monotonic() >= self._next:
            self._next = time.monotonic() + self._seconds
        return is_due


class Archivist:
    def __init__(self, client: Redis, settings: LiveSettings) -> None:
        self._client, self._settings, self._gauge = client, settings, Gauge(client)
        self._check, self._expiry = Every(_CHECK_EVERY), Every(_EXPIRE_MAIL_EVERY)
        self._listing, self._mailboxes = Every(_LIST_MAILBOXES_EVERY), list[str]()
        self._pointer_cursor, self._pointers_may_be_due = 0, False
        self._has_begun = False
        self._trouble: Trouble | None = None

    def problem(self) -> Trouble | None:
        return self._trouble or self._settings.problem()

    async def step(self) -> None:
        try:
            has_more = bool(archive_url()) and await self.archive()
        except ArchiveDown as error:
            if self._trouble != (
                trouble := Trouble(f"Nothing is being archived. {error}", _NEXT_STEP)
            ):
                log.error(trouble.what)
            self._trouble = trouble
            await asyncio.sleep(_RETRY_AFTER)
        else:
            self._trouble = None
            await asyncio.sleep(_BETWEEN_BATCHES if has_more else _REST)

    async def archive(self) -> bool:
        """Moves one batch of each kind, and returns whether more may be due already."""
        client, settings = self._client, self._settings.current()
        age = settings.archive_after
        moment, memory = await now(client), (await self._gauge.read()).memory
        before = moment - (min(age, _YOUNGEST_DECISION) if memory >= SHORT else age)
        groups = [keys.NOTIFIER_GROUP, *([keys.BRIDGE_GROUP] if settings.beads.roots else [])]
        if await due.is_restoring(client):
            return False
        must_check = await self._must_check()
        if not (must_check or await self._has_work(before, groups, memory)):
            return False
        async with writing.writer(client) as writer:
            if must_check:
                await access.on_the_database(lambda database: database.check())
            if not await adoption.is_paired(writer):
                await adoption.pair(writer)
            decisions, work = await due.decisions(client, before), await due.work(client, before)
            await moving.move(writer, decisions + work)
            await self._move_pointers(writer, bool(decisions) or not self._has_begun)
            self._has_begun = True
            runs = await trimming.events_due(client, before, groups)
            if memory >= VERY_SHORT:
                runs |= await self._mail_due(moment - _YOUNGEST_MAIL)
            await trimming.move(writer, runs)
            if self._expiry.is_due():
                await trimming.expire_mail(writer, moment)
        # Small batches cost more for each decision, so it rests unless one was full.
        was_full = max(len(decisions), len(work)) >= due.BATCH // 2
        many_entries = sum(map(len, runs.values())) >= trimming.BATCH // 2
        return was_full or many_entries or (self._pointer_cursor != 0 and not decisions)

    async def _must_check(self) -> bool:
        """The archive is tried every few seconds, so that the status knows when it is broken."""
        if not (self._trouble or self._check.is_due()):
            return False
        is_paired = (await access.state(self._client)).pairing is not None
        return is_paired or not access.is_yet_to_be_made()

    async def _has_work(self, before: float, groups: list[str], memory: float) -> bool:
        if self._pointer_cursor or self._pointers_may_be_due or memory >= VERY_SHORT:
            return True
        if await due.anything(self._client, before):
            return True
        return bool(await trimming.events_due(self._client, before, groups))

    async def _move_pointers(self, writer: Writer, more_are_due: bool) -> None:
        """Goes on with the search for keys, and starts another if decisions have moved since."""
        self._pointers_may_be_due |= more_are_due
        if self._pointer_cursor or self._pointers_may_be_due:
            cursor, pointers = await due.pointers(self._client, self._pointer_cursor)
            await moving.move(writer, pointers)
            if self._pointer_cursor == 0:
                self._pointers_may_be_due = False
            self._pointer_cursor = cursor

    async def _mail_due(self, before: float) -> trimming.Runs:
        if self._listing.is_due():
            self._mailboxes = await trimming.mailboxes(self._client)
        random.shuffle(self._mailboxes)
        return await trimming.mail_due(self._client, self._mailboxes, before)


async def run(redis_url: str) -> None:
    settings, name = live.of_this_process(with_secrets=False), heartbeats.process_name("archive")
    async with connect(redis_url) as client:
        archivist = Archivist(client, settings)
        await run_worker(client, "archive", name, [archivist.step], archivist.problem)
