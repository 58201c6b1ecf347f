"""Detects a stranded question: one that nobody who still has access could answer."""

from collections.abc import Collection

from decide.domain.handlers import safety
from decide.domain.model.decision import Decision
from decide.domain.model.team import Team


def by_a_change(before: Team, after: Team, name: str, decision: Decision, now: float) -> bool:
    """Whether a change to this assignee's role or groups leaves the question needing others."""
    if name not in decision.assignment.assignees:
        return False
    if (terms := decision.policy) and terms.assignees:
        project = decision.place.project
        return name in set(before.approvers(terms, project)) - set(after.approvers(terms, project))
    agents = decision.assignment.unknown_assignees
    return bool(why(after, decision, agents, now)) and not why(before, decision, agents, now)


def why(team: Team, decision: Decision, agents: Collection[str], now: float) -> str | None:
    """Why a pending question cannot get its answer, or None if it can.

    `agents` are those of its assignees that are known to be agents.
    """

    def can_answer(name: str) -> bool:
        if not team.belongs(name, decision) or decision.bars(name):
            return False
        if (person := team.person(name)) is None:
            return name in agents and not safety.why_a_person(decision, "agent")
        # A contact who was never invited cannot sign in, and answers only through a link.
        signs_in = person.key in team.people
        return person.may_answer and (signs_in or not safety.why_a_person(decision, "link"))

    # A seat is one assignee's vote. While they are away, a colleague (their cover) may cast it.
    def who_fills(seat: str) -> str | None:
        cover = None if decision.bars(seat) else team.cover_for(seat, now)
        return next((name for name in (seat, cover) if name and can_answer(name)), None)

    # Stand-ins may answer because a reminder reached them. With nobody assigned, anyone may.
    assigned = [*decision.assignment.assignees, *decision.assignment.stand_ins]
    seats = assigned or [person.name for person in team.everyone()]
    able = set(filter(None, map(who_fills, seats)))
    needed = decision.quorum or 1
    if len(able) >= needed:
        return None
    if needed > 1:
        return f"it takes {needed} votes, and only {len(able)} can be cast"
    if decision.assignment.assignees:
        return f"it is assigned to {', '.join(decision.assignment.assignees)}, who cannot answer it"
    return "nobody who may approve it has access"
