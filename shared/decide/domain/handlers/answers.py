"""Validates an answer, records it, and updates the work and decisions that wait for it.

A reversal is a new decision that replaces an earlier answer. Questions on one topic can share an
answer, which is then called a precedent. An authority is what gave an answer: a person, a rule, the
default and so on. Held work stays blocked after its question ends, until a person releases it.
"""

from decide.domain.errors import BadInput, Conflict, NotAllowed
from decide.domain.handlers import (
    blocking,
    permissions,
    policy_checks,
    predecessors,
    repeats,
    rule_making,
    safety,
    session_activity,
    supersession,
    topics,
    values,
)
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import AGENTS_AND_PEOPLE, handles
from decide.domain.handlers.safety import Ending
from decide.domain.model import events, options
from decide.domain.model.actors import Actor
from decide.domain.model.bodies import Always, Reply
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import Authority
from decide.domain.model.names import AUTO
from decide.domain.model.parts import Answer
from decide.domain.stored import PendingRequest


class Resolve(Change, frozen=True):
    verb = "resolve"
    reply: Reply
    authority: Authority
    always: Always | None = None
    """Also makes standing rules that give this answer."""


def _check_may_resolve(actor: Actor, command: Resolve, decision: Decision) -> None:
    permissions.must_be_entitled(actor, decision, command.authority)


@handles(Resolve, by=AGENTS_AND_PEOPLE, to="answer", check=_check_may_resolve)
def resolve(ledger: Ledger, command: Resolve) -> Decision:
    decision = ledger.decision(command.decision_id)
    permissions.must_be_open(decision)
    if decision.needs_several_people:
        raise NotAllowed(
            f"{decision.id} needs {decision.quorum} votes for one option. "
            f"Cast yours: decide vote {decision.id} --choice N"
        )
    answer = read_reply(ledger, decision, command.reply, command.authority)
    decision, accepted = policy_checks.matched_again(ledger, decision, answer)
    # A policy has sent the call on to other people, or now wants a vote. It stays pending.
    if accepted is None or decision.needs_several_people:
        return decision
    answer = accepted
    if command.always:
        # An edit can make the call destructive, and then no rule may allow it.
        edited = values.with_kind_of_edit(decision, answer.args, ledger.env.never_auto)
        rules = rule_making.from_answer(ledger, edited, answer, command.always)
        decision = decision.but(made_rules=tuple(rule.id for rule in rules))
    return settle(ledger, decision, answer)


def default_answer(ledger: Ledger, decision: Decision) -> Answer:
    """An answer with the default option, or the first if an informational question has none."""
    return Answer(chosen=(decision.default_option or 1,), by=AUTO, at=ledger.now, authority="auto")


def settle(
    ledger: Ledger, decision: Decision, answer: Answer, how: events.Resolved | None = None
) -> Decision:
    """Resolves a decision, and updates its work, its topic and the decisions that follow it.

    `how` is the event to record, if there is more to say than who answered.
    """
    # A rule, a policy or earlier rejections may reject a call that only a person could approve.
    is_automatic = answer.in_advance or (decision.rejections and answer.authority == "precedent")
    is_denied_in_advance = is_automatic and not decision.approves(answer.chosen)
    if not is_denied_in_advance:
        permissions.must_have_authority(decision, answer.authority)
    # One command can settle several decisions, and each event lists only its own work.
    unblocked_before = len(ledger.unblocked)
    # Move a proposed edit from the call to the answer, so that the record keeps what was asked.
    answer = policy_checks.with_edit_named(decision, answer)
    decision = policy_checks.with_asked_args(decision)
    decision = values.with_kind_of_edit(decision, answer.args, ledger.env.never_auto)
    decision = decision.but(status="resolved", answer=answer)
    if answer.args is not None:
        decision = decision.judged_again()
    # Before `close`, which releases or holds the work that the reversal takes over here.
    if decision.lineage.reverses:
        decision = supersession.take_over(ledger, decision)
    decision = close(ledger, decision, safety.ending_of(answer))
    resolved = (how or events.Resolved(authority=answer.authority)).but(
        unblocked=tuple(ledger.unblocked[unblocked_before:]), held=tuple(decision.work("held"))
    )
    decision = ledger.record(decision, resolved, by=answer.by)
    topics.note_ended(ledger, decision)
    repeats.note_answered(ledger, decision)
    predecessors.tell_followers(ledger, decision)
    if decision.lineage.supersedes:
        _reverse_reordered_copies(ledger, decision)
    elif topics.is_reusable(decision) and not decision.lineage.reverses:
        _settle_duplicates(ledger, decision)
    return ledger.decision(decision.id)


def close(ledger: Ledger, decision: Decision, ending: Ending) -> Decision:
    """Releases or holds the work of a decision that has been answered or cancelled."""
    # An identical request from now on is a new question: yesterday's yes does not answer it.
    pending = ledger.get(PendingRequest, decision.fingerprint)
    if pending and pending.decision_id == decision.id:
        ledger.delete(pending)
    session_activity.note_settled(ledger, decision)
    effect = safety.effect(decision, ending)
    decision = decision.but(approved=effect.approved)
    return (
        blocking.unblock(ledger, decision) if effect.releases else blocking.hold(ledger, decision)
    )


def _reverse_reordered_copies(ledger: Ledger, decision: Decision) -> None:
    """Extends a reversal to decisions that reused the old answer with reordered options."""
    for reversal in supersession.reversals_in_their_own_order(ledger, decision):
        # Only a started decision gets an issue in Beads, which it needs to hold the work again.
        reversal = predecessors.start(reversal, ledger.now)
        reversal = ledger.record(reversal, events.Requested(quiet=True))
        same_answer = topics.answer_by_label(decision, reversal)
        settle(ledger, topics.relying_on(ledger, decision, reversal), same_answer)


def _settle_duplicates(ledger: Ledger, decision: Decision) -> None:
    """Answers pending questions on the same topic that could not be merged into this one.

    They stayed separate because this one was full, or listed its options in another order.
    """
    for duplicate in topics.pending(ledger, decision):
        same_people = set(duplicate.assignment.assignees) == set(decision.assignment.assignees)
        discussed = duplicate.has_a_persons_comment or duplicate.voting.votes
        if discussed or not same_people or not topics.one_answer_fits(decision, duplicate):
            continue
        # If the person has read all of its text, the answer counts as their own. Otherwise it is
        # only a precedent, which not every question accepts.
        if topics.shows_every_word(decision, duplicate):
            answer = topics.answer_by_label(decision, duplicate)
        elif not safety.why_a_person(duplicate, "precedent"):
            answer = topics.as_precedent(ledger, decision, duplicate)
        else:
            continue
        settle(ledger, topics.relying_on(ledger, decision, duplicate), answer)


def must_have_read_it(decision: Decision, revision: int | None) -> None:
    """Refuses an answer to an outdated `revision`, if text was since added or erased.

    `revision` is the count of events that the sender saw, or None if they did not say. `must_read`
    is the revision that last changed the text in a way that they have to see.
    """
    if revision is None or revision >= decision.must_read or not decision.is_open:
        return
    if decision.edit:
        raise Conflict(f"{decision.edit.by} edited {decision.id} since you read it. Look again.")
    if decision.action:
        raise Conflict(f"Text was erased from {decision.id} since you read it. Look again.")
    raise Conflict(
        f"Another request joined {decision.id} since you read it, and the answer goes to that "
        "one too. Look again, and then answer."
    )


def read_reply(ledger: Ledger, decision: Decision, reply: Reply, authority: Authority) -> Answer:
    """The answer that a reply gives, checked against the question."""
    predecessors.must_know_the_premises(ledger, decision, reply.revision)
    must_have_read_it(decision, reply.revision)
    if decision.input is not None and reply.choices:
        raise BadInput("This question has no options. Give its value: --answer (`value` in JSON).")
    value = values.read_value(decision, reply)
    chosen = sorted({options.position(choice, decision.option_labels) for choice in reply.choices})
    several = len(chosen) > 1 or (chosen and reply.answer is not None)
    if several and not decision.multiple:
        raise BadInput("This question takes one answer: one choice, or your own words.")
    answer = Answer(
        chosen=tuple(chosen),
        text=reply.answer.strip() if reply.answer and value is None else None,
        args=values.read_edit(decision, reply, chosen, ledger.env.never_auto),
        value=value,
        rationale=reply.rationale,
        by=ledger.actor.name,
        at=ledger.now,
        authority=authority,
        release=reply.release,
        on_behalf_of=decision.covered_by(ledger.actor),
        channel=ledger.actor.channel,
        stop=reply.stop,
    )
    releases, approved = safety.effect(decision, safety.ending_of(answer))
    if reply.stop:
        _must_be_able_to_stop(ledger.actor, decision, approved)
    if approved is not False:  # None is a plain choice, which is checked like an approval.
        permissions.must_be_able_to_approve(ledger.actor, decision)
    elif decision.kind == "destructive":
        # Even a refusal is not taken from a script that uses a person's stored credential.
        ledger.actor.must_be_present(f"answer the destructive question {decision.id}")
    if reply.release and not releases:
        if not answer.by_person:
            raise NotAllowed("Only a person may let work go ahead that the answer would hold.")
        raise BadInput(
            "That answer does not approve the work, so it cannot also release it. "
            f"Answer first; then, if the work should go ahead: decide release {decision.id}"
        )
    return answer


def _must_be_able_to_stop(actor: Actor, decision: Decision, approved: bool | None) -> None:
    if approved or not decision.can_stop_its_agent:
        raise BadInput(
            "--stop goes with one person's rejection of a tool call. Otherwise: decide agents stop"
        )
    person = decision.requestors[0].person
    if not actor.may_steer(person):
        raise NotAllowed(f"Only {person} or an admin may stop that agent. Reject without a stop.")
