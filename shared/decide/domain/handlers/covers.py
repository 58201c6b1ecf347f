"""Puts a question that is waiting for someone to the colleague who has begun to cover for them."""

from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import THE_SERVICE, handles
from decide.domain.model import events, names
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.team import Team


def passes_to(team: Team, decision: Decision, absent: str, cover: str) -> bool:
    """Whether the question waits for the absent person, and is news to a cover who may see it."""
    asked = {names.key(name) for name in decision.assignment.assignees or [names.OWNER]}
    has_voted = any(vote.seat == absent for vote in decision.voting.votes)
    is_waiting = decision.is_open and names.key(absent) in asked and not has_voted
    may_answer = team.belongs(cover, decision) and not decision.bars(absent)
    return is_waiting and may_answer and names.key(cover) not in asked


class TellCover(Change, frozen=True):
    verb = "tell-cover"
    absent: str
    by: str
    """Who set the cover."""


@handles(TellCover, by=THE_SERVICE, to="pass a question to a cover")
def tell_cover(ledger: Ledger, command: TellCover) -> Decision:
    decision = ledger.decision(command.decision_id)
    team = ledger.env.team
    cover = team.cover_for(command.absent, ledger.now)
    if not (cover and passes_to(team, decision, command.absent, cover)):
        return decision
    passed = events.Assigned(to=(cover,), cover_for=command.absent)
    return ledger.record(decision, passed, by=command.by)
