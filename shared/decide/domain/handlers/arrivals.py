"""Puts a waiting call to someone who has joined the people that its policy names."""

from decide.domain.handlers import assignees, votes
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import THE_SERVICE, handles
from decide.domain.model import events
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.team import Team


def is_missing_from(team: Team, decision: Decision, name: str) -> bool:
    """Whether a pending call's policy names this person, and the call is not yet theirs."""
    if decision.status != "pending" or not decision.policy:
        return False
    approvers = team.approvers(decision.policy, decision.place.project)
    return name in approvers and name not in decision.assignment.assignees


class Arrive(Change, frozen=True):
    verb = "arrive"
    name: str
    by: str
    """Who changed their role or groups."""


@handles(Arrive, by=THE_SERVICE, to="put a call to a new approver")
def arrive(ledger: Ledger, command: Arrive) -> Decision:
    decision = ledger.decision(command.decision_id)
    team = ledger.env.team
    if not is_missing_from(team, decision, command.name):
        return decision
    # While a group has no members, its own name stands among the assignees.
    present = (name for name in decision.assignment.assignees if not team.is_group(name))
    named = (*present, command.name)
    decision = assignees.with_assignees(team, decision, named)
    decision = ledger.record(decision, events.Assigned(to=named), by=command.by)
    return votes.note_any_deadlock(ledger, decision)
