"""Deadlines: which questions may have one, and how its default is applied.

The scheduler sends `Expire` when one is due. `lifted_deadlines.py` takes one away before then.

`timing.window` is the seconds that people get to answer, and `timing.deadline` is when they end. A
duration becomes a time only once the question opens, in `predecessors.start`. The authority `auto`
is the default option. A notice is a message that tells someone of the question.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from decide.domain import times
from decide.domain.errors import BadInput, Conflict
from decide.domain.handlers import (
    answers,
    assignees,
    drafts,
    lifted_deadlines,
    permissions,
    predecessors,
    safety,
)
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import THE_SERVICE, handles
from decide.domain.model import events
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery

LONGEST_GRACE = 300.0
"""The most seconds that people get to answer a notice that went out after the deadline."""


def with_deadline(ledger: Ledger, decision: Decision, written: str | float | None) -> Decision:
    """The decision with the deadline that its asker wrote, as a duration or as a time."""
    if written is None:
        return decision
    if reason := _why_it_could_never_fire(decision):
        raise BadInput(f"The deadline could never fire: {reason}.")
    if (moment := times.zoned_time(written)) is None:
        return decision.but(timing=decision.timing.but(window=times.duration(written)))
    # `sent_at` comes from a Redis stream ID, which can lie in the future if the clock was set back.
    sent_at = min(ledger.sent_at, ledger.now)
    if moment <= sent_at:
        raise BadInput(f"The deadline {written} has already passed. Give a later one.")
    return decision.but(timing=decision.timing.but(deadline=moment, window=moment - sent_at))


def _why_it_could_never_fire(decision: Decision) -> str | None:
    reason = safety.why_a_person(decision, "auto")
    if reason == "destructive" and decision.never_auto:
        return f"the question mentions {decision.never_auto} (never_auto), so it is destructive"
    if reason:
        return safety.advice(reason)
    if decision.kind == "informational":
        return "an informational notice is answered at once"
    return None if decision.default_option else "no option is recommended. Add --recommend N"


class Expire(Change, frozen=True):
    verb = "expire"
    reached: bool
    """Whether any notice of the question was delivered to an external channel."""


@handles(Expire, by=THE_SERVICE, to="apply a deadline")
def expire(ledger: Ledger, command: Expire) -> Decision:
    """Applies the default at the deadline, unless the question has come to need a person."""
    decision = ledger.decision(command.decision_id)
    permissions.must_be_open(decision)
    if decision.timing.deadline is None or ledger.now < decision.timing.deadline:
        raise Conflict("The deadline has not passed.")
    # Bring up to date all that can rule out the default: the decisions that it follows (storage
    # format 1 did not keep their refusals), the danger patterns and the project's assignees.
    decision = predecessors.with_fresh_premises(ledger, decision)
    decision = drafts.checked_again(decision, ledger.env.never_auto)
    decision = assignees.with_project_terms(ledger.env.team, decision)
    if reason := safety.why_a_person(decision, "auto"):
        return lifted_deadlines.lift(ledger, decision, reason)
    how = events.Resolved(authority="auto", deadline=True, unreached=not command.reached)
    return answers.settle(ledger, decision, answers.default_answer(ledger, decision), how)


class Chance(NamedTuple):
    """How long people still have to answer, and whether a notice has reached any of them."""

    ends_at: float | None
    """When the default may be applied. None while the notice has yet to be tried."""
    reached: bool = False


def _is_receipt(decision: Decision, delivery: Delivery) -> bool:
    """Whether the notice only tells an asking agent that its question is on record."""
    return any(asker.name == delivery.to and not asker.is_person for asker in decision.requestors)


def chance_to_answer(
    decision: Decision,
    planned: Collection[int],
    deliveries: Sequence[Delivery],
    asked_again_at: float = 0,
) -> Chance:
    """When a due deadline may fire: never before the question's notice has been tried.

    `planned` holds the numbers of the events that a notifier has dealt with. `asked_again_at` is
    when people were last told that an answer may have been lost, if ever.
    """
    assert decision.timing.deadline is not None and decision.timing.window is not None
    if decision.timing.opening_event not in planned:
        return Chance(None)
    asking = [notice for notice in deliveries if notice.asks and not _is_receipt(decision, notice)]
    # `outside` is an external channel such as e-mail or Slack, and not the mailbox or the log.
    sent = [notice.at for notice in asking if notice.outside and notice.state == "sent"]
    opening_notices = [
        notice for notice in asking if notice.number == decision.timing.opening_event
    ]
    if sent:
        told_at = min(sent)
    elif any(
        notice.state == "owed" and not (notice.attempts or notice.held)
        for notice in opening_notices
    ):
        return Chance(None)  # One is queued and untried, and not held back by quiet hours.
    else:  # Nobody was reached. Count from when delivery first failed, or else was queued.
        told_at = max(
            (notice.first_failed_at or notice.owed_at for notice in opening_notices), default=0
        )
    # A notice that went out late still leaves some time to act on it.
    late = told_at > decision.timing.deadline
    grace = min(decision.timing.window, LONGEST_GRACE)
    ends_at = told_at + grace if late else decision.timing.deadline
    if asked_again_at:
        ends_at = max(ends_at, asked_again_at + grace)
    return Chance(ends_at, bool(sent))
