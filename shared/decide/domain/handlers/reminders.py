"""People are reminded of a question that stays unanswered."""

from decide.domain.errors import Conflict
from decide.domain.handlers import permissions
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import THE_SERVICE, handles
from decide.domain.model import events
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision


def gap(threshold: float, sent: int) -> float:
    """Seconds until the next reminder: `threshold`, doubled for each reminder already `sent`."""
    return float(threshold * 2**sent)


class Remind(Change, frozen=True):
    verb = "remind"
    reminder: int
    """Which reminder this is, counted from 1."""
    stand_ins: tuple[str, ...] = ()
    """The colleagues whom this reminder reaches, and who may answer from then on."""


@handles(Remind, by=THE_SERVICE, to="send a reminder")
def remind(ledger: Ledger, command: Remind) -> Decision:
    decision = ledger.decision(command.decision_id)
    permissions.must_be_open(decision)
    if command.reminder != decision.timing.reminders + 1:
        raise Conflict("Another scheduler sent this reminder.")
    # Where a policy names the approvers, a reminder must not add to them.
    reached = () if decision.has_policy_assignees else command.stand_ins
    stand_ins = tuple(dict.fromkeys([*decision.assignment.stand_ins, *reached]))
    decision = decision.but(
        timing=decision.timing.but(reminders=command.reminder, noticed_at=ledger.now),
        assignment=decision.assignment.but(stand_ins=stand_ins),
    )
    return ledger.record(decision, events.Reminded(reminder=command.reminder))
