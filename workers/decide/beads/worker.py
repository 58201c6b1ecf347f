"""Applies batches of commands: read what they need, run the rules, commit, reply."""

from collections.abc import Callable
from dataclasses import dataclass

import structlog

from decide.beads import intake
from decide.beads.intake import Unusable
from decide.domain import letters, names, rules
from decide.domain.commands import Ask, Command, Outcome
from decide.domain.errors import Overloaded
from decide.domain.ledger import Ledger, Policy, Ref, Unloaded
from decide.domain.records import Event, NewerFormat, Refusal
from decide.domain.text import auto_line
from decide.settings.model import Settings
from decide.store import commit as commits
from decide.store import dead_letters, keys, mailboxes
from decide.store.commit import Commit, Entry
from decide.store.connection import OUTAGES, Redis, now
from decide.store.fitness import Gauge
from decide.store.records import Snapshot
from decide.store.work_graph import GraphCache

_TICK = 1e-6
"""Commands in a batch get successive times, so that lists keep their order."""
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
        while jobs:
            planned = await self._plan(jobs)
            results = await commits.apply(self._client, [each.commit for each in planned])
            for each, result in zip(planned, results, strict=True):
                if result == "done":
                    _log(each)
            jobs = [job for job, result in zip(jobs, results, strict=True) if result == "stale"]

    async def _policy(self, jobs: list[Job]) -> Policy:
        async with self._client.pipeline(transaction=False) as pipe:
            people, version = await pipe.smembers(keys.PEOPLE).get(keys.GRAPH_VERSION).execute()
        settings = self._settings()
        commands = (job for _, job in jobs if isinstance(job, Command))
        askers = {each.actor.name for each in commands if isinstance(each.action, Ask)}
        return Policy(
            never_auto=tuple(settings.never_auto),
            people=frozenset(people),
            groups=settings.groups,
            project_assignees={name: each.assignees for name, each in settings.projects.items()},
            capacity=await self._gauge.read(askers, settings.max_pending_per_agent),
            bridged=bool(settings.beads.roots),
            graph=await self._graph.at(version),
        )

    async def _plan(self, jobs: list[Job]) -> list[_Planned]:
        policy = await self._policy(jobs)
        commands = (job for _, job in jobs if isinstance(job, Command))
        missing: list[Ref] = [ref for command in commands for ref in rules.first_reads(command)]
        loaded = Snapshot()
        while True:
            await loaded.load(self._client, missing)
            moment = await now(self._client)
            snapshot, planned, missing = loaded.copy(), [], []
            for position, (entry, job) in enumerate(jobs):
                try:
                    planned.append(
                        _plan_one(snapshot, entry, job, policy, moment + position * _TICK)
                    )
                except Unloaded as unloaded:
                    missing += unloaded.refs
            if not missing:
                return planned


def _plan_one(
    snapshot: Snapshot, entry: Entry, job: Command | Unusable, policy: Policy, moment: float
) -> _Planned:
    commit = Commit(entry)
    commit.write("XDEL", entry.stream, entry.id)
    if isinstance(job, Unusable):
        dead_letters.bury(commit, entry, job.refusal.message, moment)
        _mail_refusal(commit, job, policy, moment)
        return _Planned(commit, [])

    ledger = Ledger(snapshot.known, moment, job.actor, job.id, policy, entry.added_at)
    outcome = rules.apply(ledger, job)
    snapshot.plan(ledger, commit)
    if job.reply_to:
        commit.write("PUBLISH", keys.replies(job.reply_to), outcome.model_dump_json())

    receipt, sender = outcome.receipt, job.actor.name
    key = job.action.question.key if isinstance(job.action, Ask) else None
    if receipt.refusal and job.actor.claimed:
        if receipt.refusal.code != Overloaded.code:  # Keeping it would use the room that is short.
            dead_letters.bury(commit, entry, receipt.refusal.message, moment)
        _mail_refusal(commit, Unusable(receipt.refusal, sender, key), policy, moment)
    elif receipt.refusal and job.reply_to and moment - entry.added_at > _SENDER_WAITS:
        mail = letters.refusal_mail(receipt.refusal, moment, receipt.decision_id, key)
        mailboxes.post(commit, sender, mail, moment)
    elif receipt.replayed and job.actor.claimed and outcome.decision:
        mail = letters.replay_mail(outcome.decision, moment, sender, key)
        mailboxes.post(commit, sender, mail, moment)
    return _Planned(commit, ledger.events, outcome)


def _mail_refusal(commit: Commit, refused: Unusable, policy: Policy, moment: float) -> None:
    # The name is only a claim, which must not put words in a person's mailbox.
    if refused.sender and names.key(refused.sender) not in names.RESERVED | policy.people:
        mail = letters.refusal_mail(refused.refusal, moment, None, refused.key)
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
