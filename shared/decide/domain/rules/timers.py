"""Reminders and deadlines: when each is due, and what it does."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from decide.domain import times
from decide.domain.errors import BadInput, Conflict
from decide.domain.model.commands import Expire, Remind
from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery
from decide.domain.rules import answers, deadlines, drafts, predecessors, safety
from decide.domain.rules.ledger import Ledger

LONGEST_GRACE = 300.0


def reminder_gap(threshold: float, sent: int) -> float:
    """From the last notice to the next. It counts from then, so downtime leaves no backlog."""
    return float(threshold * 2**sent)


def with_deadline(ledger: Ledger, decision: Decision, written: str | float | None) -> Decision:
    if written is None:
        return decision
    if reason := _never_fires(decision):
        raise BadInput(f"The deadline could never fire: {reason}.")
    if (moment := times.zoned_time(written)) is None:
        return decision.but(window=times.duration(written))
    if moment <= ledger.sent_at:
        raise BadInput(f"The deadline {written} has already passed. Give a later one.")
    return decision.but(deadline=moment, window=moment - ledger.sent_at)


def _never_fires(decision: Decision) -> str | None:
    if decision.never_auto:
        return f"the question mentions {decision.never_auto} (never_auto), so it is destructive"
    if reason := safety.why_a_person(decision, "auto"):
        return safety.advice(reason)
    if decision.kind == "informational":
        return "an informational notice is answered at once"
    return None if decision.recommended else "no option is recommended. Add --recommend N"


def remind(ledger: Ledger, action: Remind) -> Decision:
    decision = ledger.decision(action.decision_id)
    answers.must_be_open(decision)
    if action.reminder != decision.reminders + 1:
        raise Conflict("Another scheduler sent this reminder.")
    stand_ins = tuple(dict.fromkeys([*decision.stand_ins, *action.stand_ins]))
    decision = decision.but(reminders=action.reminder, noticed_at=ledger.now, stand_ins=stand_ins)
    return ledger.record(decision, "reminded", reminder=action.reminder)


def expire(ledger: Ledger, action: Expire) -> Decision:
    decision = ledger.decision(action.decision_id)
    answers.must_be_open(decision)
    if decision.deadline is None or ledger.now < decision.deadline:
        raise Conflict("The deadline has not passed.")
    decision = predecessors.with_fresh_premises(ledger, decision)  # Format 1's lack `approved`.
    # The operator may have added a pattern since the question was asked.
    if pattern := drafts.matching_pattern(decision, ledger.policy.never_auto):
        decision = drafts.as_destructive(decision, pattern)
    if reason := safety.why_a_person(decision, "auto"):
        return deadlines.lift(ledger, decision, reason)
    return answers.apply_default(ledger, decision, deadline=True, unreached=not action.reached)


class Chance(NamedTuple):
    ends_at: float | None
    """When the default may be applied. None while the notice has yet to be tried."""
    reached: bool = False


def _is_receipt(decision: Decision, delivery: Delivery) -> bool:
    return any(each.name == delivery.to and not each.is_person for each in decision.requestors)


def chance_to_answer(
    decision: Decision, planned: Collection[int], deliveries: Sequence[Delivery]
) -> Chance:
    """Nothing is decided for people before their notice has had its chance to reach them."""
    assert decision.deadline is not None and decision.window is not None
    if decision.opening_event not in planned:
        return Chance(None)
    asking = [each for each in deliveries if each.asks and not _is_receipt(decision, each)]
    sent = [each.at for each in asking if each.outside and each.state == "sent"]
    first = [each for each in asking if each.number == decision.opening_event]
    if sent:
        told_at = min(sent)
    elif any(each.state == "owed" and not (each.attempts or each.held) for each in first):
        return Chance(None)
    else:
        told_at = max((each.first_failed_at or each.owed_at for each in first), default=0)
    # A notice that went out late still leaves some time to act on it.
    late = told_at > decision.deadline
    ends_at = told_at + min(decision.window, LONGEST_GRACE) if late else decision.deadline
    return Chance(ends_at, bool(sent))
