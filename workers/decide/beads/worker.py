"""Applies batches of commands: read what they need, run the rules, commit, reply."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import redis
import structlog

from decide.beads import intake
from decide.beads.intake import Unusable
from decide.domain.errors import Overloaded
from decide.domain.model import names
from decide.domain.model.commands import Ask, Change, Command, Outcome
from decide.domain.model.decision import Event, NewerFormat, Refusal
from decide.domain.rules import dispatch
from decide.domain.rules.ledger import Ledger, Policy, Unloaded
from decide.domain.text import auto_line
from decide.domain.views import notices
from decide.settings.model import Settings
from decide.store import keys
from decide.store.decisions import indexes
from decide.store.decisions.records import Snapshot
from decide.store.notices import mailboxes
from decide.store.queues import dead_letters
from decide.store.server import commit as commits
from decide.store.server.commit import Commit, Entry
from decide.store.server.connection import OUTAGES, Redis
from decide.store.server.health import Gauge
from decide.store.work.graph import GraphCache

_TICK = 1e-6
"""Commands in a batch get successive times, so that lists keep their order."""
_SMALLEST_PART, _REMEMBERED = 10, 2000
_SENDER_WAITS = 1.0
"""After this long in the queue, the sender may have gone away with a 202."""

log = structlog.get_logger()

Job = tuple[Entry, Command | Unusable]


@dataclass(frozen=True)
class _Planned:
    commit: Commit
    events: list[Event]
    outcome: Outcome | None = None


class BeadWorker:
    def __init__(self, client: Redis, settings: Callable[[], Settings]) -> None:
        self._client, self._settings = client, settings
        self._graph = GraphCache(client)
        self._gauge = Gauge(client)
        self._snapshot = Snapshot()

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
            refusal = Refusal(code="unexpected", message=f"Internal error: {type(error).__name__}.")
            await self._apply([(entries[0], Unusable(refusal))])

    async def _apply(self, jobs: list[Job]) -> None:
        # What the last batches saw and wrote is usually still so. It is kept only while it is.
        snapshot, self._snapshot = self._snapshot, Snapshot()
        hopeful = True
        while jobs:
            results = await self._attempt(jobs, snapshot, hopeful)
            if set(results) == {"done"} and len(snapshot.known) < _REMEMBERED:
                self._snapshot = snapshot
            jobs = [job for job, result in zip(jobs, results, strict=True) if result == "stale"]
            snapshot, hopeful = Snapshot(), False

    async def _attempt(self, jobs: list[Job], snapshot: Snapshot, hopeful: bool) -> list[str]:
        commands = [job for _, job in jobs if isinstance(job, Command)]
        reads = [dispatch.likely_reads(each) for each in commands]
        rare = [ref for refs, _ in reads for ref in refs]
        await snapshot.load(
            self._client, [ref for _, refs in reads for ref in refs] + rare * (not hopeful)
        )
        snapshot.assume_absent(rare)
        policy, moment = await self._circumstances(commands)
        # Redis works on one part of a batch while the next is planned.
        sent: asyncio.Future[list[str]] | None = None
        planned: list[_Planned] = []
        try:
            for position, job in enumerate(jobs):
                planned.append(await self._plan(snapshot, job, policy, moment + position * _TICK))
                if sent and not sent.done():
                    await asyncio.sleep(0)
                elif len(planned) >= _SMALLEST_PART:
                    sent = asyncio.ensure_future(self._commit(planned, await sent if sent else []))
                    planned = []
        except BaseException:
            await asyncio.gather(*filter(None, [sent]), return_exceptions=True)
            raise
        return await self._commit(planned, await sent if sent else [])

    async def _commit(self, planned: list[_Planned], earlier: list[str]) -> list[str]:
        results = await commits.apply(self._client, [each.commit for each in planned])
        for each, result in zip(planned, results, strict=True):
            if result == "done":
                _log(each)
        return earlier + results

    async def _circumstances(self, commands: list[Command]) -> tuple[Policy, float]:
        askers = list({each.actor.name for each in commands if not isinstance(each.action, Change)})
        async with self._client.pipeline(transaction=False) as pipe:
            for name in askers:
                pipe.zcard(indexes.pending_from(name))
            pipe.smembers(keys.PEOPLE).mget(keys.GRAPH_VERSION, keys.RESTORING).time()
            *pending, people, (version, restoring), (seconds, microseconds) = await pipe.execute()
        if restoring:
            raise redis.BusyLoadingError("a restore is in progress")
        settings, room = self._settings(), await self._gauge.read()
        policy = Policy(
            never_auto=tuple(settings.never_auto),
            people=frozenset(people),
            contacts=frozenset(map(names.key, settings.contacts)),
            groups=settings.groups,
            project_assignees={name: each.assignees for name, each in settings.projects.items()},
            capacity=replace(
                room,
                pending=Counter(dict(zip(askers, pending, strict=True))),
                pending_limit=settings.max_pending_per_agent,
            ),
            bridged=bool(settings.beads.roots),
            graph=await self._graph.at(version),
        )
        return policy, seconds + microseconds / 1e6

    async def _plan(self, snapshot: Snapshot, job: Job, policy: Policy, moment: float) -> _Planned:
        while True:
            try:
                return _plan_one(snapshot, *job, policy, moment)
            except Unloaded as unloaded:
                await snapshot.load(self._client, unloaded.refs)


def _plan_one(
    snapshot: Snapshot, entry: Entry, job: Command | Unusable, policy: Policy, moment: float
) -> _Planned:
    commit = Commit(entry, [(keys.RESTORING, "")])
    commit.write("XDEL", entry.stream, entry.id)
    if isinstance(job, Unusable):
        dead_letters.bury(commit, entry, job.refusal.message, moment)
        _mail_refusal(commit, job, policy, moment)
        return _Planned(commit, [])

    ledger = Ledger(snapshot.known, moment, job.actor, job.id, policy, entry.added_at)
    outcome = dispatch.apply(ledger, job)
    snapshot.plan(ledger, commit)
    if any(each.type == "requested" for each in ledger.events):
        policy.capacity.pending[job.actor.name] += 1
    if job.reply_to:
        commit.write(
            "PUBLISH", keys.replies(job.reply_to), outcome.model_dump_json(exclude_defaults=True)
        )

    receipt, sender = outcome.receipt, job.actor.name
    key = job.action.question.key if isinstance(job.action, Ask) else None
    if receipt.refusal and job.actor.claimed:
        if receipt.refusal.code != Overloaded.code:  # Keeping it would use the room that is short.
            dead_letters.bury(commit, entry, receipt.refusal.message, moment)
        _mail_refusal(commit, Unusable(receipt.refusal, sender, key), policy, moment)
    elif receipt.refusal and job.reply_to and moment - entry.added_at > _SENDER_WAITS:
        mail = notices.refusal_mail(receipt.refusal, moment, receipt.decision_id, key)
        mailboxes.post(commit, sender, mail, moment)
    elif receipt.replayed and job.actor.claimed and outcome.decision:
        mail = notices.replay_mail(outcome.decision, moment, sender, key)
        mailboxes.post(commit, sender, mail, moment)
    return _Planned(commit, ledger.events, outcome)


def _mail_refusal(commit: Commit, refused: Unusable, policy: Policy, moment: float) -> None:
    # The name is only a claim, which must not put words in a person's mailbox.
    if refused.sender and not policy.is_person(refused.sender):
        mail = notices.refusal_mail(refused.refusal, moment, None, refused.key)
        mailboxes.post(commit, refused.sender, mail, moment)


def _log(planned: _Planned) -> None:
    if planned.outcome is None:
        assert planned.commit.entry
        log.warning(
            "dead letter", stream=planned.commit.entry.stream, entry=planned.commit.entry.id
        )
        return
    decision = planned.outcome.decision
    for event in planned.events:
        automatic = event.data.get("authority") == "auto"
        if decision and automatic and decision.kind != "informational":
            line = auto_line(decision.question, decision.answer_text or "")
            log.info(line, decision_id=event.decision_id)
        else:
            log.info(event.type, decision_id=event.decision_id, actor=event.actor)
