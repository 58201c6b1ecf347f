"""Works out who is assigned a question, and handles its reassignment.

With a quorum, the assignees form a panel in which each has a seat, meaning one vote. `not_by` lists
people who are barred from approving. The overseer (`OWNER`) is the first person, named `human`.

A cover answers for a colleague who is away. A stand-in may answer because a reminder reached them.
With no assignees, any person may answer.
"""

from collections.abc import Sequence

from decide.domain import limits
from decide.domain.errors import BadInput, NotAllowed
from decide.domain.handlers import lifted_deadlines, permissions, votes
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import PEOPLE, handles
from decide.domain.model import events
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.names import OWNER
from decide.domain.model.team import Team


class Assign(Change, frozen=True):
    verb = "assign"
    assignees: tuple[str, ...]


@handles(Assign, by=PEOPLE, to="assign a question")
def assign(ledger: Ledger, command: Assign) -> Decision:
    decision = ledger.decision(command.decision_id)
    actor = ledger.actor
    permissions.must_be_pending(decision)
    if not decision.admits(actor):
        actor.must_be_admin("hand over someone else's question")
    team = ledger.env.team
    for name in command.assignees:
        _refuse_mistaken_name(team, name)
    named = _expand_assignees(team, decision, command.assignees)
    if decision.needs_several_people:
        # Only an admin may replace the panel, or a voter could drop those who disagree.
        if len(named) == 1 and actor.name in decision.assignment.assignees:
            others = (name for name in decision.assignment.assignees if name != actor.name)
            named = tuple(dict.fromkeys([*others, *named]))
        else:
            actor.must_be_admin("change a panel, other than by handing over their own seat")
    decision = _with_guests(ledger, decision, named)
    if any(vote.seat not in named for vote in decision.voting.votes):
        # A vote against the default is about to be dropped, and must still stop the deadline.
        decision = lifted_deadlines.lift_if_unsafe(ledger, decision)
    still_counting = tuple(vote for vote in decision.voting.votes if vote.seat in named)
    decision = decision.with_votes(still_counting)
    decision = decision.but(assignment=decision.assignment.but(stand_ins=()))
    decision = ledger.record(assigned(team, decision, named), events.Assigned(to=named))
    return votes.note_any_deadlock(ledger, decision)


def _with_guests(ledger: Ledger, decision: Decision, named: Sequence[str]) -> Decision:
    """Notes who gets a seat from outside the policy's assignees, and refuses if they may not.

    `guests` maps each to the assignee whose seat they took, or to None if an admin added them.
    """
    terms = decision.policy
    if not (terms and terms.assignees):
        return decision
    team = ledger.env.team
    actor = ledger.actor
    members = team.approvers(terms.but(guests={}), decision.place.project)
    guests = {guest: holder for guest, holder in terms.guests.items() if guest in named}
    own_cover = team.cover_for(actor.name, ledger.now) if actor.name in members else None
    for name in named:
        if name in (*members, *guests, *decision.assignment.assignees):
            continue
        if actor.role == "admin":
            guests[name] = None
        elif name == own_cover and actor.name not in guests.values():
            guests[name] = actor.name
        else:
            raise NotAllowed(
                f"The policy “{terms.name}” puts this call to {', '.join(terms.assignees)}. You "
                f"may hand it to one of them or to your cover. Only an admin may hand it to {name}."
            )
    for guest, holder in guests.items():
        if holder in named:
            raise NotAllowed(f"{guest} has the seat of {holder}, so they cannot both be assigned.")
    return decision.but(policy=terms.but(guests=guests))


def _refuse_mistaken_name(team: Team, name: str) -> None:
    """Refuses someone who has left, and a name that is nearly a person's or a group's."""
    if team.has_left(name):
        raise BadInput(f"{team.canonical_name(name)} no longer has access. Name someone else.")
    owners = (person.name for person in team.everyone() if person.email.lower() == name.lower())
    if not team.person(name) and (owner := next(owners, None)):
        raise BadInput(f"That is an e-mail address. Did you mean {owner}?")
    is_known = team.person(name) or team.is_group(name) or name in team.agent_tokens
    # A name with a slash is an agent's address, such as `shop/backend`.
    if not is_known and "/" not in name and (similar := team.similar_names(name)):
        raise BadInput(f"Nobody is called {name!r}. Did you mean {' or '.join(similar)}?")


def for_a_new_question(team: Team, draft: Decision, named: Sequence[str]) -> Decision:
    """Assigns it to those whom its policy names, or else to those whom its asker does."""
    terms = draft.policy
    if not (terms and terms.assignees):
        return assigned(team, draft, _requested(team, draft, named))
    approvers = team.approvers(terms, draft.place.project)
    if len(approvers) < terms.quorum:  # It is not the asker's fault, so it waits for an admin.
        return with_assignees(team, draft, approvers)
    return assigned(team, draft, approvers)


def _requested(team: Team, decision: Decision, named: Sequence[str]) -> tuple[str, ...]:
    """The assignees of a new question: those named, or else its project's.

    Removed people are skipped, and so are project assignees who are now viewers, since the asker
    cannot correct that list. If too few remain, the overseer is added.
    """

    def is_gone(name: str) -> bool:
        person = team.person(name)
        return person is not None and (person.removed if named else not person.may_answer)

    wanted = named or team.project(decision.place.project).assignees
    present = [name for name in wanted if not is_gone(name)]
    if not any(map(is_gone, team.members(wanted))):
        return _expand_assignees(team, decision, present)
    able = _expand_assignees(team, decision, present, may_be_nobody=True)
    return able if len(able) >= (decision.quorum or 1) else tuple(dict.fromkeys([*able, OWNER]))


def _expand_assignees(
    team: Team, decision: Decision, named: Sequence[str], *, may_be_nobody: bool = False
) -> tuple[str, ...]:
    """Expands groups into those who can answer. Non-members of a private project are refused."""
    able = []
    for name in team.members(named):
        person = team.person(name)
        if person and not person.may_answer:
            if person.removed or name not in map(team.canonical_name, named):
                continue  # The rest of their group can answer.
            raise BadInput(f"{name} is a viewer, and cannot answer. Name someone else.")
        if not team.belongs(name, decision):
            raise BadInput(
                f"{name} is not a member of the private project {decision.place.project}, and so "
                "cannot be assigned its questions."
            )
        able.append(name)
    if named and not able and not may_be_nobody:
        raise BadInput(f"Nobody in {', '.join(named)} can answer. Name someone else.")
    limits.at_most(limits.ASSIGNEES, len(able), "The list of assignees", "entries")
    return tuple(able)


def with_project_terms(team: Team, decision: Decision) -> Decision:
    """The decision, noting whether the settings name assignees for its project."""
    if team.project(decision.place.project).assignees:
        return decision.but(assignment=decision.assignment.but(project_has_assignees=True))
    return decision


def with_barred(team: Team, decision: Decision) -> Decision:
    """The decision with each group in its `not_by` replaced by the group's members."""
    if not decision.not_by:
        return decision
    barred = team.members(decision.not_by)
    limits.at_most(limits.ASSIGNEES, len(barred), "The list not_by", "entries")
    unknown = tuple(name for name in barred if not team.person(name))
    return decision.but(
        not_by=list(barred), assignment=decision.assignment.but(unknown_not_by=unknown)
    )


def assigned(team: Team, decision: Decision, named: tuple[str, ...]) -> Decision:
    """Sets the assignees, and refuses a list that could never reach the quorum or approve."""
    if not named:
        return decision
    if (decision.quorum or 0) > len(named):
        raise BadInput(
            f"A quorum of {decision.quorum} needs at least that many assignees; "
            f"this has {len(named)}."
        )
    may_approve = [name for name in named if not decision.bars(name)]
    if len(may_approve) < (decision.quorum or 1):
        raise BadInput(
            f"It could never be approved: without those in not_by, {len(may_approve)} of its "
            "assignees are left. Assign it to more people."
        )
    return with_assignees(team, decision, named)


def with_assignees(team: Team, decision: Decision, named: tuple[str, ...]) -> Decision:
    """Sets the assignees without the checks of `assigned`."""
    return decision.but(assignment=team.assignment_to(decision.assignment, named))
