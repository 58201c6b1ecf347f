"""A question becomes a decision, or turns out to be one that was already asked."""

from decide.domain.errors import Conflict, NotAllowed
from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision, Pointer
from decide.domain.model.question import Question, digest
from decide.domain.rules import (
    answers,
    blocking,
    deadlines,
    drafts,
    precedent,
    predecessors,
    timers,
    topics,
    votes,
)
from decide.domain.rules.ids import candidate_ids, new_id
from decide.domain.rules.ledger import Ledger, Ref


def ask(ledger: Ledger, question: Question) -> tuple[Decision, bool]:
    """The decision, and whether it was there before."""
    question.must_offer_a_choice()
    draft, known = find_or_draft(ledger, question)
    if known and draft.kind == "destructive" and not draft.opened_at and not draft.after:
        raise Conflict(f"The key {question.key!r} belongs to a report, {draft.id}. Use a new key.")
    if known and not question.key:
        return precedent.unmark_unless(ledger, draft, question.is_marked), True
    if known:
        return predecessors.current(ledger, draft), True
    draft = timers.with_deadline(ledger, draft, question.deadline)
    usual = ledger.policy.project_assignees.get(question.project or "", ())
    draft = votes.assigned(
        ledger.policy, draft, votes.people(ledger.policy, question.assignees or usual)
    )
    draft = predecessors.follow(ledger, draft, question.after)
    draft = draft.but(topic_key=topics.key(draft)) if draft.topic else draft
    if joined := precedent.join(ledger, draft, question):
        remember_key(ledger, draft, joined[0].id)
        return joined
    remember_key(ledger, draft, draft.id)
    if not ledger.get(Pointer, draft.fingerprint):
        ledger.put(
            Pointer(id=draft.fingerprint, decision_id=draft.id, fingerprint=draft.fingerprint)
        )
    source = precedent.standing(ledger, draft, question)
    decision = blocking.block(ledger, draft, question.blockers)
    quiet = bool(source or decision.waiting_for)
    decision = ledger.record(decision, "requested", claimed=ledger.actor.claimed, quiet=quiet)
    if source:
        return precedent.apply(ledger, decision, source), False
    if decision.kind == "informational":
        return answers.apply_default(ledger, decision), False
    topics.note_asked(ledger, decision)
    return deadlines.lift_if_unsafe(ledger, decision), False


def _key_pointer(actor: Actor, key: str) -> str:
    return digest((actor.name, actor.claimed), key)


def _fingerprint(actor: Actor, question: Question) -> str:
    return digest((actor.name, actor.claimed), question.fingerprint)


def rarely_there(actor: Actor, question: Question, seed: str) -> list[Ref]:
    """What exists only if the request is a repeat, or its first ID is taken."""
    pointers = [_key_pointer(actor, question.key)] if question.key else []
    pointers.append(_fingerprint(actor, question))
    return [(Decision, next(candidate_ids(seed))), *((Pointer, each) for each in pointers)]


def remember_key(ledger: Ledger, draft: Decision, decision_id: str) -> None:
    if key := draft.requestors[0].key:
        name = _key_pointer(ledger.actor, key)
        ledger.put(Pointer(id=name, decision_id=decision_id, fingerprint=draft.fingerprint))


def find_or_draft(
    ledger: Ledger, question: Question, *, join_pending: bool = True
) -> tuple[Decision, bool]:
    """The decision that this repeats, or else a new one that is not yet recorded."""
    actor = ledger.actor
    actor.must_not_be_viewer("ask")
    if actor.claimed and ledger.policy.is_person(actor.name):
        raise NotAllowed(f"{actor.name!r} is a person's name. Send an agent's own address.")
    fingerprint = _fingerprint(actor, question)
    pointers = [_key_pointer(actor, question.key)] if question.key else []
    pointers += [fingerprint] * join_pending

    if pointers and (earlier := ledger.get(Pointer, pointers[0])):
        if earlier.fingerprint != fingerprint:
            raise Conflict(
                f"The key {question.key!r} belongs to another question, {earlier.decision_id}. "
                "Repeat that request exactly, or use a new key."
            )
        return ledger.decision(earlier.decision_id), True

    ledger.policy.capacity.must_have_room(actor.name)
    name = new_id(ledger, ledger.seed)
    draft = drafts.drafted(question, name, actor, ledger.now, ledger.policy.never_auto)
    return draft.but(fingerprint=fingerprint), False
