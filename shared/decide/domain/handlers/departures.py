"""Handles a person's removal: drops their votes, and may reassign their questions.

A releaser has asked to release held work. A stand-in may answer because a reminder reached them. A
guest may approve a call although its policy does not name them. `OWNER`, the overseer, is the first
person.
"""

from decide.domain.handlers import assignees, lifted_deadlines, votes
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import THE_SERVICE, handles
from decide.domain.model import events, names
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.names import OWNER
from decide.domain.model.team import Team


def involves(decision: Decision, name: str) -> bool:
    """Whether the person is an assignee, voter or releaser of a pending or holding decision."""
    # A vote involves its voter, the assignee for whom it was cast, and a voting agent's owner.
    voters = (
        voter
        for vote in decision.voting.votes
        for voter in (vote.by, vote.seat, vote.owner)
        if voter
    )
    involved = (
        *decision.assignment.assignees,
        *decision.assignment.stand_ins,
        *decision.releasers,
        *voters,
    )
    is_live = decision.status == "pending" or decision.work("held")
    return bool(is_live) and names.key(name) in map(names.key, involved)


class Depart(Change, frozen=True):
    verb = "depart"
    name: str
    to: str | None = None
    """Who replaces them as assignee. If None, they stay assigned in case their access returns."""
    by: str
    """Who removed them."""


@handles(Depart, by=THE_SERVICE, to="hand on a person's questions")
def depart(ledger: Ledger, command: Depart) -> Decision:
    decision = ledger.decision(command.decision_id)
    team = ledger.env.team
    if not involves(decision, command.name):
        return decision

    def without_them(listed: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in listed if names.key(name) != names.key(command.name))

    is_pending = decision.status == "pending"
    if is_pending:
        # A vote against the default is about to be dropped, and must still stop the deadline.
        decision = lifted_deadlines.lift_if_unsafe(ledger, decision)
        decision = votes.without_lapsed(ledger, decision, by=command.by)
    decision = decision.but(
        releasers=without_them(decision.releasers),
        assignment=decision.assignment.but(stand_ins=without_them(decision.assignment.stand_ins)),
    )
    others = without_them(decision.assignment.assignees)
    if command.to and others != decision.assignment.assignees:
        successor = choose_successor(team, decision, command.name, command.to)
        named = tuple(dict.fromkeys([*others, successor]))
        if (terms := decision.policy) and terms.assignees:
            # The overseer is the successor when nobody was named, and a policy does not want them.
            guests = terms.guests if successor == OWNER else terms.guests | {successor: None}
            terms = terms.but(guests=guests)
            decision = decision.but(policy=terms)
            named = team.approvers(terms, decision.place.project)
        if is_pending:  # Someone who only loses this seat still has access, so no vote has lapsed.
            seats = without_them(tuple(vote.seat for vote in decision.voting.votes))
            decision = decision.with_votes(
                tuple(e for e in decision.voting.votes if e.seat in seats)
            )
        decision = assignees.with_assignees(team, decision, named)
        decision = ledger.record(decision, events.Assigned(to=named), by=command.by)
    if is_pending:
        return votes.note_any_deadlock(ledger, decision)
    ledger.put(decision)
    return decision


def choose_successor(team: Team, decision: Decision, leaving: str, wanted: str) -> str:
    """`wanted`, or `OWNER` if `wanted` may not approve or would leave too few for the quorum."""
    others = [
        name for name in decision.assignment.assignees if names.key(name) != names.key(leaving)
    ]
    leaves_too_few = wanted in others and len(others) < (decision.quorum or 1)
    may_approve = team.belongs(wanted, decision) and not decision.bars(wanted)
    return wanted if may_approve and not leaves_too_few else OWNER
