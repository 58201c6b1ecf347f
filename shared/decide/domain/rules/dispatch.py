"""Applies one command: (state, command, time) gives new state and events, or a named refusal."""

from collections.abc import Callable
from typing import Any

from decide.domain.errors import DecideError
from decide.domain.model.commands import Ask, Change, Command, Outcome, Report, Save
from decide.domain.model.decision import Decision, Receipt, Refusal, Work
from decide.domain.rules import (
    answers,
    comments,
    mirroring,
    redaction,
    reports,
    requests,
    reversals,
    timers,
    tracked,
    votes,
)
from decide.domain.rules.ledger import Ledger, Ref

_CHANGES: dict[str, Callable[[Ledger, Any], Decision]] = {
    "resolve": answers.resolve,
    "cancel": answers.cancel,
    "release": answers.release,
    "comment": comments.comment,
    "mark": tracked.mark,
    "mirrored": mirroring.mirrored,
    "measure": mirroring.measure,
    "vote": votes.vote,
    "break-tie": votes.break_tie,
    "assign": votes.assign,
    "reverse": reversals.reverse,
    "redact": redaction.redact,
    "remind": timers.remind,
    "expire": timers.expire,
}


def likely_reads(command: Command) -> tuple[list[Ref], list[Ref]]:
    """Records that the command will need: those that rarely exist, and the others."""
    rare: list[Ref] = [(Receipt, command.id)] if command.reply_to else []
    match command.action:
        case Ask(question=question):
            rare += requests.rarely_there(command.actor, question, command.id)
            return rare, [(Work, each) for each in question.blockers]
        case Change(decision_id=name):
            return rare, [(Decision, name)]
    return rare, []


def apply(ledger: Ledger, command: Command) -> Outcome:
    # A sender that awaits a reply may repeat its command. One that does not has no use for a
    # receipt: its stream entry is acknowledged in the same commit that applies it.
    if command.reply_to is None:
        receipt = _attempt(ledger, command)
    elif earlier := ledger.get(Receipt, command.id):
        receipt = earlier
    else:
        ledger.put(receipt := _attempt(ledger, command))
    decision = ledger.get(Decision, receipt.decision_id) if receipt.decision_id else None
    return Outcome(receipt=receipt, decision=decision)


def _attempt(ledger: Ledger, command: Command) -> Receipt:
    action, replayed = command.action, False
    try:
        if isinstance(action, Save):
            tracked.save(ledger, action)
            return Receipt(id=command.id)
        if isinstance(action, Ask):
            decision, replayed = requests.ask(ledger, action.question)
        elif isinstance(action, Report):
            decision, replayed = reports.report(ledger, action)
        else:
            decision = _CHANGES[action.verb](ledger, action)
    except DecideError as error:
        ledger.roll_back()
        return Receipt(
            id=command.id,
            decision_id=action.decision_id if isinstance(action, Change) else None,
            refusal=Refusal(code=error.code, message=str(error)),
        )
    return Receipt(
        id=command.id,
        decision_id=decision.id,
        replayed=replayed,
        unblocked=tuple(ledger.unblocked),
        related=tuple(ledger.related),
    )
