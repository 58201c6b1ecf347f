"""Matches a call against the policies again when a person approves it.

The person may have edited it, and the policies or their groups may have changed since it was asked.
If it now needs other people, it goes to them.

While they consider an edit, the decision's action holds the edited arguments, so that every surface
shows what an approval would run. The arguments as asked come back when it ends.
"""

from typing import Any

from decide.domain import json_values
from decide.domain.errors import NotAllowed
from decide.domain.handlers import policy_matching, policy_uses, values
from decide.domain.handlers.ledger import Ledger
from decide.domain.model import events
from decide.domain.model.actions import question_for
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Answer, AppliedPolicy, Edit, Vote


def demanded(
    ledger: Ledger, decision: Decision, edit: dict[str, Any] | None = None
) -> AppliedPolicy | None:
    """The policy that would ask about the call now, or deny it. None if there is none."""
    earlier = decision.policy
    current_terms = earlier if earlier and earlier.then == "ask" else None
    policies = ledger.env.team.policies
    if not (decision.action and policies.policies):
        return current_terms
    args = decision.action.args if edit is None else edit
    call = decision.place.call(decision.action.tool, args, ledger.env.data_folder)
    original = decision
    while original.lineage.reverses:  # A reversal's first asker is the person who proposed it.
        original = ledger.decision(original.lineage.reverses)
    # A policy's approvers may approve an edit that needed nobody. Others may not, since the asker
    # chose them, and their approval takes nothing from a budget.
    match = policy_matching.first_match(
        policies,
        call,
        original.requestors[0],
        lambda policy, cost: bool(current_terms) and policy_uses.has_room(ledger, policy, cost),
    )
    if match is None or match.policy.then == "allow":
        return current_terms
    terms = match.applied(earlier.asked_quorum if earlier else decision.quorum)
    if earlier and earlier.assignees == terms.assignees:
        return terms.but(guests=earlier.guests)
    return terms


def matched_again(
    ledger: Ledger, decision: Decision, answer: Answer
) -> tuple[Decision, Answer | None]:
    """Returns the decision under its policy, and the answer unless that no longer counts."""
    if not _lets_it_run(decision, answer):
        return decision, answer
    terms = demanded(ledger, decision, answer.args)
    if terms is None:
        return decision, answer
    if terms.then == "deny":
        what = "this call" if answer.args is None else "the call with these arguments"
        raise NotAllowed(f"The policy “{terms.name}” denies {what}, so nobody can approve it.")
    entitled = ledger.env.team.approvers(terms, decision.place.project)
    seated = {*decision.assignment.assignees, *decision.assignment.stand_ins}
    has_its_people = not terms.assignees or (
        decision.assignment.assignees and seated <= {*entitled}
    )
    if has_its_people and (decision.quorum or 1) >= terms.quorum:
        return decision.but(policy=terms), answer
    people = entitled or _usual_assignees(ledger, decision, terms)
    return _handed_on(ledger, decision.but(policy=terms), answer, people)


def _lets_it_run(decision: Decision, answer: Answer) -> bool:
    return decision.approves(answer.chosen) and answer.release is not False


def _usual_assignees(ledger: Ledger, decision: Decision, terms: AppliedPolicy) -> tuple[str, ...]:
    """For a policy that names nobody: those whom the request named, or else the project's."""
    present = decision.assignment.assignees
    if len(present) >= terms.quorum and not decision.has_policy_assignees:
        return present
    team = ledger.env.team
    return team.able_among(team.project(decision.place.project).assignees)


def _handed_on(
    ledger: Ledger, decision: Decision, answer: Answer, people: tuple[str, ...]
) -> tuple[Decision, Answer | None]:
    """Assigns the call to the people whom its policy names."""
    terms = decision.policy
    assert terms
    is_edited = answer.args is not None
    still_counting = (e for e in decision.voting.votes if e.seat in people and not is_edited)
    decision = decision.with_votes(tuple(still_counting))
    decision = decision.but(
        quorum=terms.quorum_needed,
        voting=decision.voting.but(deadlocked=False),
        assignment=ledger.env.team.assignment_to(decision.assignment.but(stand_ins=()), people),
    )
    counts = decision.admits(ledger.actor) and not (is_edited and decision.needs_several_people)
    if is_edited and not counts:
        decision = _with_proposed_edit(ledger, decision, answer)
    handed_on = events.Assigned(to=people, policy=terms.name, edited=is_edited)
    decision = ledger.record(decision, handed_on)
    return decision, answer.but(on_behalf_of=decision.covered_by(ledger.actor)) if counts else None


def _with_proposed_edit(ledger: Ledger, decision: Decision, answer: Answer) -> Decision:
    decision = with_asked_args(decision)
    assert decision.action and answer.args is not None
    edit = Edit(
        by=answer.by,
        at=answer.at,
        args=answer.args,
        asked_args=decision.action.args,
        rationale=answer.rationale,
    )
    decision = values.with_kind_of_edit(decision, edit.args, ledger.env.never_auto)
    return _with_args(decision, edit.args).but(edit=edit, must_read=decision.events + 1)


def _with_args(decision: Decision, args: dict[str, Any]) -> Decision:
    assert decision.action
    action = decision.action.model_copy(update={"args": args})
    question = question_for(action.tool, args) if decision.has_only_a_call else decision.question
    return decision.but(action=action, question=question).judged_again()


def with_asked_args(decision: Decision) -> Decision:
    """Puts back the arguments as asked. Each approval of a proposed edit then names that edit."""
    edit = decision.edit
    if edit is None:
        return decision

    def explicit(vote: Vote) -> Vote:
        is_for_the_edit = vote.at > edit.at and decision.approves([vote.choice])
        return vote.but(args=_edit_meant(edit, vote.args)) if is_for_the_edit else vote

    voting = decision.voting.but(
        votes=tuple(map(explicit, decision.voting.votes)),
        earlier_votes=tuple(map(explicit, decision.voting.earlier_votes)),
    )
    return _with_args(decision, edit.asked_args).but(voting=voting)


def with_edit_named(decision: Decision, answer: Answer) -> Answer:
    """The answer, with its arguments given as an edit of those that were asked for."""
    if decision.edit is None or not _lets_it_run(decision, answer):
        return answer
    return answer.but(args=_edit_meant(decision.edit, answer.args))


def _edit_meant(edit: Edit, own: dict[str, Any] | None) -> dict[str, Any] | None:
    """The arguments that an approval stands for. None if they are those that were asked for."""
    args = edit.args if own is None else own
    return None if json_values.same(args, edit.asked_args) else args
