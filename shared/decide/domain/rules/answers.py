"""How a decision ends: answered or cancelled, with its work released or held."""

from decide.domain.errors import BadInput, Conflict, NotAllowed
from decide.domain.model import options
from decide.domain.model.actors import Actor
from decide.domain.model.commands import Cancel, Release, Reply, Resolve
from decide.domain.model.decision import Answer, Cancellation, Decision, Pointer
from decide.domain.model.kinds import Authority
from decide.domain.model.names import AUTO
from decide.domain.rules import blocking, predecessors, safety, supersession, topics
from decide.domain.rules.ledger import Ledger
from decide.domain.rules.safety import Ending
from decide.domain.text import shorten

_HAND_OVER = "They or an admin can hand it over with `decide assign`."


def resolve(ledger: Ledger, action: Resolve) -> Decision:
    decision = ledger.decision(action.decision_id)
    must_be_entitled(ledger.actor, decision, action.authority)
    must_be_open(decision)
    if (decision.quorum or 1) > 1:
        raise NotAllowed(
            f"{decision.id} needs {decision.quorum} votes for one option. "
            f"Cast yours: decide vote {decision.id} --choice N"
        )
    return settle(ledger, decision, read_reply(ledger, decision, action.reply, action.authority))


def apply_default(ledger: Ledger, decision: Decision, **event: bool) -> Decision:
    answer = Answer(chosen=(decision.recommended or 1,), by=AUTO, at=ledger.now, authority="auto")
    return settle(ledger, decision, answer, **event)


def settle(ledger: Ledger, decision: Decision, answer: Answer, **event: bool) -> Decision:
    """The one way in which a decision gets its answer."""
    _must_have_authority(decision, answer.authority)
    decision, before = decision.but(status="resolved", answer=answer), len(ledger.unblocked)
    if decision.reverses:
        decision = supersession.take_over(ledger, decision)
    decision = _close(ledger, decision, safety.ending_of(answer))
    decision = ledger.record(
        decision,
        "resolved",
        answer.by,
        authority=answer.authority,
        unblocked=ledger.unblocked[before:],
        held=decision.work("held"),
        **event,
    )
    topics.note_ended(ledger, decision)
    predecessors.tell_followers(ledger, decision)
    if decision.supersedes:
        for reversal in supersession.reversals_in_their_own_order(ledger, decision):
            reversal = ledger.record(reversal, "requested", quiet=True)
            same_answer = topics.answer_by_label(decision, reversal)
            settle(ledger, topics.relying_on(ledger, decision, reversal), same_answer)
    elif topics.carries_over(decision) and not decision.reverses:
        _settle_twins(ledger, decision)
    return ledger.decision(decision.id)


def _settle_twins(ledger: Ledger, decision: Decision) -> None:
    """Gives the answer to requests that would have joined, but for its size or options' order."""
    for twin in topics.pending(ledger, decision):
        same_people = set(twin.assignees) == set(decision.assignees)
        discussed = twin.has_a_persons_comment or twin.votes
        if discussed or not same_people or not topics.one_answer_fits(decision, twin):
            continue
        if topics.shows_every_word(decision, twin):
            answer = topics.answer_by_label(decision, twin)
        elif not safety.why_a_person(twin, "precedent"):
            answer = topics.as_precedent(ledger, decision, twin)
        else:
            continue
        settle(ledger, topics.relying_on(ledger, decision, twin), answer)


def cancel(ledger: Ledger, action: Cancel) -> Decision:
    decision, actor = ledger.decision(action.decision_id), ledger.actor
    actor.must_not_be_viewer("cancel")
    if not actor.is_person and not decision.asked_by(actor.name):
        raise NotAllowed(
            f"An agent may cancel only its own question, and {actor.name} did not ask."
        )
    must_be_pending(decision)
    asked_alone = all(asker.name == actor.name for asker in decision.requestors)
    if not actor.is_person and not asked_alone:
        raise NotAllowed(f"Other agents have joined {decision.id}, so only a person may cancel it.")
    if not (asked_alone or actor.role == "admin"):
        _must_be_assignee(actor, decision)
    if action.release:
        actor.must_be_person("say that the work goes ahead")
        _must_be_assignee(actor, decision)
        if (decision.quorum or 1) > 1:
            raise NotAllowed(
                f"It takes {decision.quorum} people to let this work go ahead. Cancel without "
                f"--release, and then each runs: decide release {decision.id}"
            )
    return withdraw(ledger, decision, action.reason, action.release)


def withdraw(
    ledger: Ledger, decision: Decision, reason: str, release: bool | None = None
) -> Decision:
    cancellation = Cancellation(by=ledger.actor.name, at=ledger.now, reason=reason)
    decision = decision.but(status="cancelled", cancellation=cancellation)
    decision = _close(ledger, decision, Ending(by_person=ledger.actor.is_person, release=release))
    decision = ledger.record(
        decision, "cancelled", unblocked=list(ledger.unblocked), held=decision.work("held")
    )
    topics.note_ended(ledger, decision)
    predecessors.tell_followers(ledger, decision)
    return decision


def release(ledger: Ledger, action: Release) -> Decision:
    decision = ledger.decision(action.decision_id)
    ledger.actor.must_be_person("release held work")
    _must_be_assignee(ledger.actor, decision)
    if decision.status == "pending":
        raise Conflict(f"{decision.id} is still pending. Answer it or cancel it first.")
    if decision.superseded_by:
        raise Conflict(f"{decision.id} was reversed. Its work is with {decision.superseded_by}.")
    if not decision.work("held"):
        raise Conflict(f"{decision.id} holds no work, so there is nothing to release.")
    # One person must not undo what it would have taken several to approve.
    decision = decision.but(
        releasers=tuple(dict.fromkeys([*decision.releasers, ledger.actor.name]))
    )
    if len(decision.releasers) < (decision.quorum or 1):
        return ledger.record(decision, "release_asked")
    decision = blocking.unblock(ledger, decision)
    return ledger.record(decision, "released", unblocked=list(ledger.unblocked))


def must_be_pending(decision: Decision) -> None:
    if decision.answer:
        raise Conflict(
            f"{decision.id} was already answered by {decision.answer.by}: "
            f"{shorten(decision.answer_text or '', 200)}. The first answer stands."
        )
    if decision.cancellation:
        raise Conflict(f"{decision.id} was already cancelled by {decision.cancellation.by}.")


def must_be_open(decision: Decision) -> None:
    must_be_pending(decision)
    if earlier := decision.waiting_for:
        raise Conflict(f"{decision.id} cannot be answered until {', '.join(earlier)} is settled.")


def must_be_entitled(actor: Actor, decision: Decision, authority: Authority) -> None:
    actor.must_not_be_viewer("answer")
    if decision.reverses:
        actor.must_be_person("answer a reversal")
    if authority == "reported":
        if not decision.reportable or decision.requestors[0].credential != actor.credential:
            raise NotAllowed(f"{decision.id} cannot be settled by a report. It waits for a person.")
        if decision.requestors[0].name != actor.name:
            raise NotAllowed(f"Only {decision.requestors[0].name} may report its own prompt.")
    elif not actor.is_person:
        if actor.name not in decision.assignees:
            raise NotAllowed(
                f"An agent may answer only what is assigned to it by name, and {decision.id} is "
                f"not assigned to {actor.name}. Wait for a person: decide wait {decision.id}"
            )
        for asker in decision.requestors:
            if asker.credential == actor.credential or asker.name == actor.name:
                raise NotAllowed("An agent may not answer what was asked with its own credential.")
    _must_be_assignee(actor, decision)
    _must_have_authority(decision, authority)


def read_reply(ledger: Ledger, decision: Decision, reply: Reply, authority: Authority) -> Answer:
    """The answer that a reply gives, checked against the question."""
    predecessors.must_know_the_premises(ledger, decision, reply.revision)
    if reply.revision is not None and reply.revision < decision.must_read and decision.is_open:
        raise Conflict(
            f"Another request joined {decision.id} since you read it, and the answer goes to that "
            "one too. Look again, and then answer."
        )
    chosen = sorted({options.position(choice, decision.option_labels) for choice in reply.choices})
    if not decision.multiple and len(chosen) + (reply.answer is not None) > 1:
        raise BadInput("This question takes one answer: one choice, or your own words.")
    answer = Answer(
        chosen=tuple(chosen),
        text=reply.answer and reply.answer.strip(),
        rationale=reply.rationale,
        by=ledger.actor.name,
        at=ledger.now,
        authority=authority,
        release=reply.release,
    )
    if reply.release and not safety.effect(decision, safety.ending_of(answer)).releases:
        if not answer.by_person:
            raise NotAllowed("Only a person may let work go ahead that the answer would hold.")
        raise BadInput(
            "That answer does not approve the work, so it cannot also release it. "
            f"Answer first; then, if the work should go ahead: decide release {decision.id}"
        )
    return answer


def _must_be_assignee(actor: Actor, decision: Decision) -> None:
    if not decision.is_for(actor.name):
        raise NotAllowed(
            f"{decision.id} is assigned to {', '.join(decision.assignees)}. " + _HAND_OVER
        )


def _must_have_authority(decision: Decision, authority: Authority) -> None:
    if reason := safety.why_a_person(decision, authority):
        raise NotAllowed(f"{decision.id} needs a person: {safety.REASONS[reason]}.")


def _close(ledger: Ledger, decision: Decision, ending: Ending) -> Decision:
    # An identical request from now on is a new question: yesterday's yes does not answer it.
    pending = ledger.get(Pointer, decision.fingerprint)
    if pending and pending.decision_id == decision.id:
        ledger.delete(pending)
    effect = safety.effect(decision, ending)
    decision = decision.but(approved=effect.approved)
    return blocking.unblock(ledger, decision) if effect.releases else blocking.hold(decision)
