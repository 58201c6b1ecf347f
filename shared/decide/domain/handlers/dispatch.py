"""Applies one command to the stored state, which gives new state and events, or a refusal.

A `Ledger` collects the command's reads and writes. A `Receipt` is its stored result, which makes a
retry idempotent. A `Change` is a command about one existing decision.
"""

from typing import Any

from pydantic import Field, field_serializer, field_validator
from pydantic_core import to_json

from decide.domain import limits
from decide.domain.errors import DecideError, NotAllowed, Overloaded

# Importing these files registers their handlers.
from decide.domain.handlers import (  # noqa: F401
    abandonment,
    answers,
    arrivals,
    assignees,
    cancellations,
    comments,
    covers,
    deadlines,
    departures,
    mirroring,
    redaction,
    releases,
    reminders,
    reports,
    requests,
    reversals,
    rule_making,
    rule_uses,
    runs,
    sessions,
    tracked,
    votes,
)
from decide.domain.handlers.ledger import Environment, Ledger, Ref, Unloaded
from decide.domain.handlers.permissions import HANDLERS
from decide.domain.model.actors import Actor
from decide.domain.model.commands import Change, Command, Outcome
from decide.domain.model.decision import Decision
from decide.domain.model.events import Event
from decide.domain.stored import Receipt, Record, Refusal, Versioned, digest


class Envelope(Versioned, frozen=True, validate_by_name=True, serialize_by_alias=True):
    """A command as it travels on the commands stream."""

    id: str
    """Its idempotency key, already scoped to the sender."""
    actor: Actor
    command: Command = Field(validation_alias="action", serialization_alias="action")
    reply_to: str | None = None
    """The process that waits for its outcome, if any."""
    is_keyed: bool = True
    """Whether its sender may repeat it hours later, and expect the same reply."""
    traceparent: str | None = None

    @field_validator("command", mode="before")
    @classmethod
    def _parse_command(cls, written: Any) -> Command:
        if isinstance(written, Command):
            return written
        if not isinstance(written, dict) or str(written.get("verb")) not in HANDLERS:
            raise ValueError(f"give a `verb`, one of: {', '.join(HANDLERS)}")
        return HANDLERS[written["verb"]].command.model_validate(written)

    @field_serializer("command")
    def _serialize_command(self, command: Command) -> dict[str, Any]:
        return as_fields(command)


def as_fields(command: Command) -> dict[str, Any]:
    """The command as JSON. Receipts are stored under a digest of this, so the order is fixed."""
    about = {"decision_id": command.decision_id} if isinstance(command, Change) else {}
    return {**about, "verb": command.verb, **command.model_dump(mode="json")}


def repeatable_id(actor: Actor, command: Command, key: str) -> str:
    """The ID of a command that has an idempotency key. A repeat of the command gets the same."""
    return digest(actor.name, key, to_json(as_fields(command)).decode())


def must_have_the_role(actor: Actor, kind: type[Command]) -> None:
    """Refuses an actor whose role may not send this kind of command."""
    handler = HANDLERS[kind.verb]
    handler.role_check(actor, handler.to)


def has_decision_check(command: Command) -> bool:
    """Whether the right to send this command also depends on its decision."""
    return HANDLERS[command.verb].decision_check is not None


def must_pass_decision_check(actor: Actor, command: Command, decision: Decision) -> None:
    if check := HANDLERS[command.verb].decision_check:
        check(actor, command, decision)


def likely_reads(envelope: Envelope) -> list[Ref]:
    """The records that a command will read, so that a whole batch's can be loaded at once."""
    refs: list[Ref] = [(Receipt, envelope.id)] if envelope.reply_to else []
    match envelope.command:
        case requests.Ask(question=question):
            refs += requests.likely_reads(envelope.actor, question, envelope.id)
        case Change(decision_id=decision_id):
            refs.append((Decision, decision_id))
    return refs


def apply(ledger: Ledger, envelope: Envelope) -> Outcome:
    """Runs the command's handler on the ledger. A refusal is an outcome that changes nothing."""
    # A sender that awaits a reply may repeat its command. One that does not has no use for a
    # receipt: its stream entry is acknowledged in the same commit that applies it.
    if envelope.reply_to is None:
        receipt = _run_handler(ledger, envelope)
    elif (earlier := ledger.get(Receipt, envelope.id)) and not _was_overloaded(earlier):
        receipt = earlier
    else:
        receipt = _run_handler(ledger, envelope)
        # With no key and a prompt reply, the sender has no cause to retry much later.
        if not envelope.is_keyed and ledger.now - ledger.sent_at < limits.SENDER_WAITS:
            receipt = receipt.but(retention=limits.BRIEF_RECEIPT_RETENTION)
        ledger.put(receipt)
    decision = ledger.get(Decision, receipt.decision_id) if receipt.decision_id else None
    if decision and not (
        ledger.visibility.sees(decision) and ledger.env.team.has_access(ledger.actor)
    ):
        decision = None  # Otherwise the error would reveal the decision.
    return Outcome(receipt=receipt, decision=decision)


def _was_overloaded(receipt: Receipt) -> bool:
    """Whether the command was refused for lack of capacity, so that a retry should run it."""
    return receipt.refusal is not None and receipt.refusal.code == Overloaded.code


def apply_in_memory(
    records: dict[Ref, Record | None], envelope: Envelope, now: float, env: Environment
) -> tuple[Outcome, list[Event]]:
    """Applies a command to a dictionary that stands in for the store, and gives its events too."""
    while True:
        ledger = Ledger(records, now, envelope.actor, envelope.id, env, now)
        try:
            outcome = apply(ledger, envelope)
        except Unloaded as unloaded:
            records |= dict.fromkeys(unloaded.refs)
            continue
        records |= ledger.written
        return outcome, ledger.events


def _check_outsider_command(command: Change, decision: Decision) -> None:
    """Limits a non-member who asked in a private project to commands that approve nothing."""
    match command:
        case comments.AddComment() | abandonment.Keep() | answers.Resolve(authority="reported"):
            return
        case cancellations.Cancel(release=None | False) | runs.Use() | runs.ReportOutcome():
            return
    raise NotAllowed(f"Only a member of the private project {decision.place.project} may do that.")


def _run_handler(ledger: Ledger, envelope: Envelope) -> Receipt:
    command = envelope.command
    try:
        ledger.actor = ledger.env.team.current(ledger.actor, ledger.now)
        must_have_the_role(ledger.actor, type(command))
        if isinstance(command, Change):
            target = ledger.visible(command.decision_id)
            if not ledger.visibility.sees_project(target.place.project):
                _check_outsider_command(command, target)
            must_pass_decision_check(ledger.actor, command, target)
        decision = HANDLERS[command.verb].run(ledger, command)
        # A repeated request can lead to a private decision of another sender with this name.
        if decision and not ledger.visibility.sees(decision):
            raise NotAllowed("That was asked with another token. Ask it with a key of your own.")
    except DecideError as error:
        ledger.roll_back()
        return Receipt(
            id=envelope.id,
            decision_id=command.decision_id if isinstance(command, Change) else None,
            refusal=Refusal(code=error.code, message=str(error)),
        )
    return Receipt(
        id=envelope.id,
        decision_id=decision.id if decision else None,
        rule_id=ledger.rule_id,
        replayed=ledger.replayed,
        unblocked=tuple(ledger.unblocked),
        related=tuple(ledger.related),
    )
