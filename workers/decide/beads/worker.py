"""Applies batches of commands: read what they need, run the rules, commit, reply."""

import asyncio
from dataclasses import replace

import structlog

from decide.beads import intake, plans
from decide.beads.intake import Unusable
from decide.beads.plans import Plan
from decide.domain.errors import ArchiveDown, DecideError
from decide.domain.handlers import dispatch
from decide.domain.handlers.dispatch import Envelope
from decide.domain.handlers.ledger import Environment
from decide.domain.handlers.mirroring import Recount
from decide.domain.handlers.requests import Ask
from decide.domain.model.commands import Change
from decide.domain.stored import NewerFormat, Refusal
from decide.settings import home
from decide.settings.live import LiveSettings
from decide.store.access.roster import RosterCache
from decide.store.archive import access
from decide.store.decisions import batch_context
from decide.store.decisions.snapshot import Snapshot
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Entry
from decide.store.server.connection import OUTAGES
from decide.store.server.health import CapacityGauge
from decide.store.work.graph import GraphCache

_TICK = 1e-6
"""Commands in a batch get successive times, so that lists keep their order."""
_SMALLEST_PART = 10
"""The fewest commits that are sent ahead while the rest of a batch is planned."""
_MAX_CACHED_RECORDS = 2000

log = structlog.get_logger()

Job = tuple[Entry, Envelope | Unusable]


def _needs_the_graph(envelope: Envelope) -> bool:
    command = envelope.command
    return isinstance(command, Recount) or (
        isinstance(command, Ask) and bool(command.question.blockers)
    )


class BeadWorker:
    def __init__(self, client: Redis, settings: LiveSettings) -> None:
        self._client = client
        self._roster_cache = RosterCache(client, settings)
        self._graph = GraphCache(client)
        self._gauge = CapacityGauge(client)
        self._snapshot = Snapshot()
        self._data_folder = str(home.folder())

    async def process(self, entries: list[Entry]) -> None:
        try:
            await self._apply([(entry, intake.read(entry)) for entry in entries])
        except (*OUTAGES, NewerFormat):
            raise
        except Exception as error:
            # Find the entry at fault, so that it holds up no other.
            if len(entries) > 1:
                for entry in entries:
                    await self.process([entry])
                return
            log.exception("an entry could not be applied", entry=entries[0].id)
            message = f"Internal error: {type(error).__name__}."
            if isinstance(error, DecideError):
                message = str(error)
            refusal = Refusal(code=DecideError.code, message=message)
            await self._apply([(entries[0], Unusable.of(entries[0], refusal))])

    async def prefetch(self) -> None:
        """Reads ahead what a command would otherwise have to wait for."""
        await self._graph.current()
        await access.warm_up(self._client)

    async def _apply(self, jobs: list[Job]) -> None:
        """Commits every job, trying again with fresh records for each that loses a race."""
        # The snapshot is a cache across batches. It is dropped unless every commit succeeds.
        snapshot = self._snapshot
        self._snapshot = Snapshot()
        while jobs:
            results = await self._attempt(jobs, snapshot)
            if set(results) == {"done"} and len(snapshot.known) < _MAX_CACHED_RECORDS:
                self._snapshot = snapshot
            jobs = [job for job, result in zip(jobs, results, strict=True) if result == "stale"]
            snapshot = Snapshot()

    async def _attempt(self, jobs: list[Job], snapshot: Snapshot) -> list[str]:
        envelopes = [job for _, job in jobs if isinstance(job, Envelope)]
        # Prefetch from Redis in one round trip. A command loads archived records for itself.
        likely = [ref for envelope in envelopes for ref in dispatch.likely_reads(envelope)]
        loading = snapshot.load(self._client, likely, from_archive=False)
        _, (env, moment) = await asyncio.gather(loading, self._environment_and_time(envelopes))
        # Redis works on one part of a batch while the next is planned.
        results: list[str] = []
        in_flight: asyncio.Future[list[str]] | None = None
        planned: list[Plan] = []
        try:
            for position, job in enumerate(jobs):
                planned.append(await self._plan(snapshot, job, env, moment + position * _TICK))
                if in_flight and not in_flight.done():
                    await asyncio.sleep(0)
                elif len(planned) >= _SMALLEST_PART:
                    if in_flight:
                        results += in_flight.result()
                    in_flight = asyncio.ensure_future(self._commit(planned))
                    planned = []
        except BaseException:
            if in_flight:
                await asyncio.gather(in_flight, return_exceptions=True)
            raise
        if in_flight:
            results += await in_flight
        return results + await self._commit(planned)

    async def _environment_and_time(self, envelopes: list[Envelope]) -> tuple[Environment, float]:
        askers = {
            envelope.actor.name
            for envelope in envelopes
            if not isinstance(envelope.command, Change)
        }
        context = await batch_context.read(self._client, list(askers))
        settings = await self._roster_cache.at(context.roster_version)
        capacity = await self._gauge.read()
        limit = settings.max_pending_per_agent
        graph = self._graph.as_last_read
        # During a long import, only a command that counts work waits for the graph.
        if any(_needs_the_graph(envelope) for envelope in envelopes):
            graph = await self._graph.at(context.graph_version)
        env = Environment(
            never_auto=tuple(settings.never_auto),
            team=settings.team,
            callbacks=frozenset(settings.callbacks),
            capacity=replace(capacity, pending=context.pending, pending_limit=limit),
            bridged=bool(settings.beads.roots),
            graph=graph,
            data_folder=self._data_folder,
        )
        return env, context.now

    async def _plan(self, snapshot: Snapshot, job: Job, env: Environment, moment: float) -> Plan:
        try:
            return await snapshot.run(self._client, lambda: plans.plan(snapshot, *job, env, moment))
        except ArchiveDown as error:
            return plans.postponed(job[0], str(error))

    async def _commit(self, planned: list[Plan]) -> list[str]:
        results = await commits.results_of(self._client, [plan.commit for plan in planned])
        failure_replies = []
        for plan, result in zip(planned, results, strict=True):
            cause = commits.cause_in(result)
            if result == "done":
                plan.log()
            elif result.startswith("refused"):
                failure_replies.append(
                    plans.postponed(plan.entry, f"Redis rejects a write ({cause}).")
                )
            elif result.startswith("broken"):
                failure_replies.append(plans.incomplete(plan.entry, cause))
        await commits.results_of(self._client, [reply.commit for reply in failure_replies])
        return results
