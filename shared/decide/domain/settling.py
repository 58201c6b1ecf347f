"""How a decision ends: answered or cancelled, with its work released or held."""

from decide.domain import blocking, chains, kinds, options, superseding
from decide.domain.actors import Actor
from decide.domain.commands import Cancel, Release, Reply, Resolve
from decide.domain.errors import BadInput, Conflict, NotAllowed
from decide.domain.kinds import Authority
from decide.domain.ledger import Ledger
from decide.domain.names import AUTO
from decide.domain.records import Answer, Cancellation, Decision, Pointer, Topic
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
    answer = read_reply(ledger, decision, action.reply, action.authority)
    return settle(ledger, decision, answer, action.reply.release)


def apply_default(ledger: Ledger, decision: Decision, **event: bool) -> Decision:
    answer = Answer(chosen=(decision.recommended or 1,), by=AUTO, at=ledger.now, authority="auto")
    return settle(ledger, decision, answer, None, **event)


def settle(
    ledger: Ledger, decision: Decision, answer: Answer, release: bool | None, **event: bool
) -> Decision:
    """The one way in which a decision gets its answer."""
    _must_have_authority(decision, answer.authority)
    decision = decision.but(status="resolved", answer=answer)
    goes_ahead, before = _goes_ahead(decision, answer, release), len(ledger.unblocked)
    if decision.reverses:
        decision = superseding.take_over(ledger, decision, goes_ahead)
    decision = _close(ledger, decision, goes_ahead)
    decision = ledger.record(
        decision,
        "resolved",
        answer.by,
        authority=answer.authority,
        unblocked=ledger.unblocked[before:],
        held=decision.work("held"),
        **event,
    )
    _pass_on(ledger, decision)
    return decision


def cancel(ledger: Ledger, action: Cancel) -> Decision:
    decision, actor = ledger.decision(action.decision_id), ledger.actor
    actor.must_not_be_viewer("cancel")
    if not actor.is_person and not decision.asked_by(actor.name):
        raise NotAllowed(
            f"An agent may cancel only its own question, and {actor.name} did not ask."
        )
    must_be_pending(decision)
    if not actor.is_person and any(asker.name != actor.name for asker in decision.requestors):
        raise NotAllowed(f"Other agents have joined {decision.id}, so only a person may cancel it.")
    return withdraw(ledger, decision, action.reason)


def withdraw(ledger: Ledger, decision: Decision, reason: str) -> Decision:
    ending = Cancellation(by=ledger.actor.name, at=ledger.now, reason=reason)
    decision = decision.but(status="cancelled", cancellation=ending)
    decision = _close(ledger, decision, not _is_gate(decision))
    decision = ledger.record(
        decision, "cancelled", unblocked=list(ledger.unblocked), held=decision.work("held")
    )
    _pass_on(ledger, decision)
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
    chosen = sorted({options.position(choice, decision.option_labels) for choice in reply.choices})
    if not decision.multiple and len(chosen) + (reply.answer is not None) > 1:
        raise BadInput("This question takes one answer: one choice, or your own words.")
    return Answer(
        chosen=tuple(chosen),
        text=reply.answer and reply.answer.strip(),
        rationale=reply.rationale,
        by=ledger.actor.name,
        at=ledger.now,
        authority=authority,
    )


def _must_be_assignee(actor: Actor, decision: Decision) -> None:
    if not decision.is_for(actor.name):
        raise NotAllowed(
            f"{decision.id} is assigned to {', '.join(decision.assignees)}. " + _HAND_OVER
        )


def _must_have_authority(decision: Decision, authority: Authority) -> None:
    if not kinds.may_answer(authority, decision.kind, decision.low_risk):
        raise NotAllowed(f"{decision.id} stays pending: {kinds.why_a_person(decision.kind)}.")


def _is_gate(decision: Decision) -> bool:
    """Whether some answers mean that the work must not go ahead."""
    return bool(decision.approve) or decision.kind in ("destructive", "confirmation")


def _goes_ahead(decision: Decision, answer: Answer, release: bool | None) -> bool:
    if release is False:
        return False
    if not decision.approve:
        return not _is_gate(decision) or bool(release)
    approved = answer.text is None and set(answer.chosen) <= set(decision.approve)
    if release and not approved:
        raise BadInput(
            "That answer does not approve the work, so it cannot also release it. "
            f"Answer first; then, if the work should go ahead: decide release {decision.id}"
        )
    return approved


def _close(ledger: Ledger, decision: Decision, goes_ahead: bool) -> Decision:
    # An identical request from now on is a new question: yesterday's yes does not answer it.
    pending = ledger.get(Pointer, decision.fingerprint)
    if pending and pending.decision_id == decision.id:
        ledger.delete(pending)
    return blocking.unblock(ledger, decision) if goes_ahead else blocking.hold(decision)


def _pass_on(ledger: Ledger, decision: Decision) -> None:
    """To its topic, and to the questions that follow it."""
    if decision.topic_key and (topic := ledger.get(Topic, decision.topic_key)):
        by_person = decision.answer and decision.answer.authority in ("person", "link")
        # A reversal sets the precedent only if what it replaced was the precedent.
        in_line = not decision.reverses or topic.standing in (decision.supersedes, None)
        standing = decision.id if by_person and in_line else topic.standing
        pending = None if topic.pending == decision.id else topic.pending
        ledger.put(topic.but(pending=pending, standing=standing))
    chains.tell_followers(ledger, decision)
