"""Turns one stream entry into the commit that applies it and tells its sender."""

from dataclasses import dataclass, field

import structlog

from decide.beads.intake import Unusable
from decide.domain import limits
from decide.domain.errors import DecideError, Overloaded, Queued
from decide.domain.handlers import dispatch
from decide.domain.handlers.dispatch import Envelope
from decide.domain.handlers.ledger import Environment, Ledger
from decide.domain.handlers.requests import Ask
from decide.domain.model import events
from decide.domain.model.commands import Outcome
from decide.domain.model.decision import Decision
from decide.domain.model.events import Event
from decide.domain.stored import Refusal
from decide.domain.text import auto_line
from decide.domain.views import mail
from decide.runtime import tracing
from decide.store import keys
from decide.store.decisions.snapshot import Snapshot
from decide.store.notices import mailboxes
from decide.store.queues import commands, dead_letters
from decide.store.server.commit import Commit, Entry

log = structlog.get_logger()


@dataclass(frozen=True)
class Plan:
    entry: Entry
    commit: Commit
    events: list[Event]
    outcome: Outcome | None = None
    """None for an entry that holds no command."""
    traceparents: dict[str, str | None] = field(default_factory=dict)
    """Of each decision that it changes."""

    def log(self) -> None:
        """Logs what the commit did, once it is done."""
        if self.outcome is None:
            what = "dead letter" if self.commit.entry else "a command has to wait"
            log.warning(what, stream=self.entry.stream, entry=self.entry.id)
            return
        decision = self.outcome.decision
        for event in self.events:
            traceparent = self.traceparents.get(event.decision_id)
            # The span starts as the command entered its stream, so it shows any wait there.
            tracing.record(
                event.name, traceparent, self.entry.added_at, decision_id=event.decision_id
            )
            about = {"decision_id": event.decision_id, **tracing.log_fields(traceparent)}
            by_default = isinstance(event.what, events.Resolved) and event.what.authority == "auto"
            if decision and by_default and decision.kind != "informational":
                line = auto_line(decision.question, decision.answer_text or "")
                log.info(line, **about)
            else:
                log.info(event.name, **about, actor=event.actor)


def plan(
    snapshot: Snapshot, entry: Entry, job: Envelope | Unusable, env: Environment, now: float
) -> Plan:
    commit = commands.commit_for(entry)
    if isinstance(job, Unusable):
        dead_letters.add(commit, entry, job.refusal.message, now)
        _mail_refusal(commit, job, env, now)
        if job.command_id and job.reply_to:
            commands.refuse(commit, job.command_id, job.reply_to, job.refusal)
        return Plan(entry, commit, [])

    ledger = Ledger(snapshot.known, now, job.actor, job.id, env, entry.added_at, job.traceparent)
    outcome = dispatch.apply(ledger, job)
    snapshot.plan(ledger, commit)
    commit.expected.append((keys.ROSTER_VERSION, env.team.version))
    if any(isinstance(event.what, events.Requested) for event in ledger.events):
        env.capacity.pending[job.actor.name] += 1
    if job.reply_to:
        commands.reply(commit, job.reply_to, outcome)
    changed = (record for record in ledger.written.values() if isinstance(record, Decision))
    traceparents = {decision.id: decision.traceparent for decision in changed}
    planned = Plan(entry, commit, ledger.events, outcome, traceparents)
    _mail_outcome(planned, job, env, now)
    return planned


def postponed(entry: Entry, why: str) -> Plan:
    """Leaves the entry queued, to be claimed again in a few seconds, and tells its sender why."""
    return _reply_only(entry, Refusal(code=Queued.code, message=why))


def incomplete(entry: Entry, cause: str) -> Plan:
    """Tells the sender of a command that only some of its writes were made."""
    message = (
        f"Redis rejected a write, so this was applied only in part ({cause}). See `decide status`."
    )
    return _reply_only(entry, Refusal(code=DecideError.code, message=message))


def _reply_only(entry: Entry, refusal: Refusal) -> Plan:
    """A plan that sends the refusal to a waiting sender, and does not acknowledge the entry."""
    commit = Commit()
    sender = Unusable.of(entry, refusal)
    if sender.command_id and sender.reply_to:
        commands.refuse(commit, sender.command_id, sender.reply_to, refusal)
    return Plan(entry, commit, [])


def _mail_outcome(planned: Plan, job: Envelope, env: Environment, now: float) -> None:
    """Mails a refusal or a repeat to a sender that gets no reply.

    Such a sender wrote straight to the requests stream (`actor.claimed`), or has stopped waiting.
    """
    assert planned.outcome
    commit = planned.commit
    entry = planned.entry
    sender = job.actor.name
    receipt = planned.outcome.receipt
    decision = planned.outcome.decision
    key = job.command.question.key if isinstance(job.command, Ask) else None
    if receipt.refusal and job.actor.claimed:
        if receipt.refusal.code != Overloaded.code:  # A dead letter would use scarce memory.
            dead_letters.add(commit, entry, receipt.refusal.message, now)
        _mail_refusal(commit, Unusable(receipt.refusal, sender, key), env, now)
    elif receipt.refusal and job.reply_to and now - entry.added_at > limits.SENDER_WAITS:
        refusal = mail.of_a_refusal(receipt.refusal, now, receipt.decision_id, key)
        mailboxes.post(commit, sender, refusal, now)
    elif receipt.replayed and job.actor.claimed and decision:
        mailboxes.post(commit, sender, mail.of_a_repeat(decision, now, sender, key), now, decision)
        mailboxes.keep_in_redis(commit, sender)


def _mail_refusal(commit: Commit, refused: Unusable, env: Environment, now: float) -> None:
    # The sender's name is unverified, so it must not be a way to write to a person's mailbox.
    if refused.sender and not env.team.is_reserved(refused.sender):
        refusal = mail.of_a_refusal(refused.refusal, now, None, refused.key)
        mailboxes.post(commit, refused.sender, refusal, now)
        mailboxes.keep_in_redis(commit, refused.sender)
