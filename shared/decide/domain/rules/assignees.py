"""Who may answer a question, and how it is handed over to others."""

from collections.abc import Iterable

from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.model import events, names
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.rules import lifted_deadlines, permissions, votes
from decide.domain.rules.ledger import Ledger, Policy
from decide.domain.rules.permissions import PEOPLE, handles


class Assign(Change, frozen=True):
    verb = "assign"
    assignees: tuple[str, ...]


@handles(Assign, by=PEOPLE, to="assign a question")
def assign(ledger: Ledger, command: Assign) -> Decision:
    decision, actor = ledger.decision(command.decision_id), ledger.actor
    permissions.must_be_pending(decision)
    if not decision.is_for(actor.name):
        actor.must_be_admin("hand over someone else's question")
    named = members(ledger.policy, command.assignees)
    if decision.needs_several_people:
        # Whoever could choose the panel could drop those who disagree.
        if len(named) == 1 and actor.name in decision.assignees:
            others = (each for each in decision.assignees if each != actor.name)
            named = tuple(dict.fromkeys([*others, *named]))
        else:
            actor.must_be_admin("change a panel, other than by handing over their own seat")
    if any(each.by not in named for each in decision.votes):
        # A vote against the default is about to be dropped, and must still stop the deadline.
        decision = lifted_deadlines.lift_if_unsafe(ledger, decision)
    still_counting = tuple(each for each in decision.votes if each.by in named)
    decision = decision.with_votes(still_counting).but(stand_ins=())
    decision = ledger.record(assigned(ledger.policy, decision, named), events.Assigned(to=named))
    return votes.note_any_deadlock(ledger, decision)


def members(policy: Policy, named: Iterable[str]) -> tuple[str, ...]:
    """The names, with each group replaced by its members."""
    found = [member for name in named for member in policy.groups.get(name, (name,))]
    distinct = tuple(dict.fromkeys(found))
    limits.at_most(limits.ASSIGNEES, len(distinct), "The list of assignees", "entries")
    return distinct


def with_barred(policy: Policy, decision: Decision) -> Decision:
    """The decision with each group in its `not_by` replaced by the group's members."""
    if not decision.not_by:
        return decision
    barred = members(policy, decision.not_by)
    unknown = (each for each in barred if names.key(each) not in policy.people | policy.contacts)
    return decision.but(not_by=list(barred), unknown_not_by=tuple(unknown))


def assigned(policy: Policy, decision: Decision, named: tuple[str, ...]) -> Decision:
    """The decision with these assignees, who must be enough for its quorum."""
    if not named:
        return decision
    if (decision.quorum or 0) > len(named):
        raise BadInput(
            f"A quorum of {decision.quorum} needs at least that many assignees; "
            f"this has {len(named)}."
        )
    may_approve = [each for each in named if not decision.bars(each)]
    if len(may_approve) < (decision.quorum or 1):
        raise BadInput(
            f"It could never be approved: without those in not_by, {len(may_approve)} of its "
            "assignees are left. Assign it to more people."
        )
    known = policy.people | policy.contacts
    strangers = tuple(each for each in named if names.key(each) not in known)
    return decision.but(assignees=named, strangers=strangers)
