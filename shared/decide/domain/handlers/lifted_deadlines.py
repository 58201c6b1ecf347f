"""Removes ("lifts") a deadline once its default must not apply, as after a person's comment.

`timing.window` is the seconds that people get to answer. It shows whether there is a deadline, as
`timing.deadline` may be unset while the question waits for another. `auto` is the default option.
"""

from decide.domain.handlers import safety
from decide.domain.handlers.ledger import Ledger
from decide.domain.model import events
from decide.domain.model.decision import Decision
from decide.domain.model.field_groups import Reason
from decide.domain.model.names import AUTO


def lift(ledger: Ledger, decision: Decision, reason: Reason) -> Decision:
    """Removes the deadline, with an event that tells the asker and the people asked."""
    decision = decision.but(
        timing=decision.timing.but(deadline=None, window=None, deadline_lifted=reason)
    )
    return ledger.record(decision, events.DeadlineLapsed(), by=AUTO)


def lift_if_unsafe(ledger: Ledger, decision: Decision) -> Decision:
    """Lifts a pending question's deadline if the question now needs a person."""
    if decision.status != "pending" or decision.timing.window is None:
        return decision
    reason = safety.why_a_person(decision, "auto")
    return lift(ledger, decision, reason) if reason else decision
