"""Keeps one Beads (issue tracker) database in sync with the stored decisions.

While it holds the database's lease, a keeper runs two loops. One writes queued decisions as beads
(issues). The other scans the database, and queues each decision whose bead has drifted.
"""

import asyncio
import contextlib
import time
from pathlib import Path

import structlog

from decide.bridge import plans
from decide.bridge.bd import Bd, BdFailed, Bead
from decide.bridge.town import Town
from decide.bridge.writer import Writer
from decide.domain.handlers import mirroring
from decide.domain.model import work_graph
from decide.runtime.process import forever
from decide.settings.model import Beads
from decide.store import keys
from decide.store.access.roster import RosterCache
from decide.store.decisions import queries, reader, related
from decide.store.queues.commands import send_as_service
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import OUTAGES, now
from decide.store.server.leases import Lease
from decide.store.work import bridge_queue
from decide.store.work.graph import GraphCache

_POLL_INTERVAL = 0.5
_RETRY_AFTER = 2.0
_SCAN_PAUSE_FACTOR = 4
"""After a scan, pause for this many times its duration, to limit the load on a large database."""

_IDLE_SCAN_PAUSE = 300.0

_BD_ERRORS = (BdFailed, LookupError, TypeError, ValueError)

_LEASE = 10.0
log = structlog.get_logger()


class Keeper:
    def __init__(
        self,
        client: Redis,
        cache: GraphCache,
        roster_cache: RosterCache,
        town: Town,
        database: str,
        beads: Beads,
    ) -> None:
        self._client = client
        self._cache = cache
        self._town = town
        self._database = database
        self._bd = Bd(beads.bd, Path(database), beads.timeout)
        self._pause = beads.survey_every
        self._roster_cache = roster_cache
        self._prefix = ""
        self._errors: dict[str, str] = {}
        self.work_queued = asyncio.Event()
        self._was_written = asyncio.Event()
        self._has_open_decisions = True

    async def run(self) -> None:
        lease = Lease(self._client, keys.bridge_lease(self._database), _LEASE)
        try:
            while True:
                with contextlib.suppress(*OUTAGES):
                    if await lease.hold():
                        await self._while_leased(lease)
                await asyncio.sleep(1)
        finally:
            with contextlib.suppress(*OUTAGES):
                await lease.drop()

    async def _while_leased(self, lease: Lease) -> None:
        self._errors.clear()  # So that an error which is still there is reported again.
        await bridge_queue.note_health(self._client, self._database, "")
        work = asyncio.gather(forever(self._write_next), forever(self._scan))
        try:
            while not (await asyncio.wait([work], timeout=_LEASE / 4))[0]:
                # Stop before the lease could run out, even if Redis only hangs.
                async with asyncio.timeout(_LEASE / 2):
                    if not await lease.hold():
                        return
            work.result()
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)

    async def _make_writer(self) -> Writer:
        self._prefix = self._prefix or await self._bd.prefix()
        team = (await self._roster_cache.current()).team
        return Writer(self._bd, self._town, self._database, self._prefix, team)

    async def _record_health(self, task: str, error: Exception | None) -> None:
        message = _describe_error(error) if error else ""
        if message != self._errors.get(task, ""):
            self._errors[task] = message
            log.warning(
                "bd failed" if message else "bd works again", database=self._database, error=message
            )
            await bridge_queue.note_health(self._client, self._database, max(self._errors.values()))

    async def _write_next(self) -> None:
        """Writes the next queued decision, or waits briefly if the queue is empty."""
        self.work_queued.clear()
        moment = await now(self._client)
        if not (queued := await bridge_queue.peek(self._client, self._database, moment, 1)):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.work_queued.wait(), _POLL_INTERVAL)
            return
        decision_id, enqueued_at = queued.popitem()
        decision = await reader.get_safely(self._client, decision_id)
        if decision is None:
            await bridge_queue.acknowledge(self._client, self._database, decision_id, enqueued_at)
            return
        try:
            writer = await self._make_writer()
            # Write any reversal first: it must block shared work before this decision unblocks it.
            successor = await related.current(self._client, decision)
            for each in {successor.id: successor, decision.id: decision}.values():
                await send_as_service(self._client, [await writer.converge(each)])
        except _BD_ERRORS as error:
            # A decision that bd keeps rejecting must not hold up the others.
            await bridge_queue.move_to_back(self._client, self._database, decision_id)
            await self._record_health("writing", error)
            await asyncio.sleep(_RETRY_AFTER)
        else:
            await bridge_queue.acknowledge(self._client, self._database, decision_id, enqueued_at)
            await self._record_health("writing", None)
            self._was_written.set()

    async def _scan(self) -> None:
        """Reads the whole database, to learn its work graph and find changes made by hand."""
        started = time.monotonic()
        self._was_written.clear()
        try:
            await self._queue_drifted(await self._make_writer(), await self._bd.export_all())
        except _BD_ERRORS as error:
            await self._record_health("reading", error)
            await asyncio.sleep(self._pause)
        else:
            await self._record_health("reading", None)
            await asyncio.sleep(max(self._pause, _SCAN_PAUSE_FACTOR * (time.monotonic() - started)))
            if not self._has_open_decisions:
                # Scan rarely when no decision is open, since a scan locks out bd's other users.
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._was_written.wait(), _IDLE_SCAN_PAUSE)

    async def _queue_drifted(self, writer: Writer, beads: dict[str, Bead]) -> None:
        nodes = [
            work_graph.node(e, self._database)
            for e in beads.values()
            if not work_graph.decision_of(e)
        ]
        await self._cache.update(nodes, self._database)
        await send_as_service(self._client, await self._cache.out_of_date())

        # The export may be stale, so it only selects what to queue. The writer reads bd afresh.
        still_open = (work_graph.decision_of(e) for e in beads.values() if e["status"] != "closed")
        suspects = await reader.by_id(self._client, filter(None, still_open))
        suspects |= {each.id: each async for each in queries.unfinished(self._client)}
        tree = work_graph.Graph(nodes)
        commit = Commit()
        moment = await now(self._client)
        concerned = [e for e in suspects.values() if self._database in self._town.databases_for(e)]
        self._has_open_decisions = not all(each.is_finished for each in concerned)
        for decision in concerned:
            if move := plans.find_moved_work(decision, self._database, beads, tree):
                if not await self._bd.beads(move.gone):  # It may have been made since the export.
                    await send_as_service(self._client, [move])
                continue
            plan = writer.plan(decision, beads, tree)
            if plan.writes or mirroring.is_news(decision, writer.report(decision, plan)):
                bridge_queue.enqueue(commit, self._database, decision.id, moment)
        await commits.apply(self._client, [commit] if commit.writes else [])
        self.work_queued.set()


def _describe_error(error: Exception) -> str:
    if isinstance(error, BdFailed):
        return str(error)
    return f"bd printed something unexpected ({type(error).__name__})"
