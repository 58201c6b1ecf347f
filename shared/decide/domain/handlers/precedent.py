"""Lets many agents share one answer to a question that they ask under the same topic.

A new request (the draft) joins a pending decision on its topic, or takes the precedent: the answer
that a person last gave on that topic.

A wording is a joining request's text, kept where it differs from the first request's. `low_risk`
means that the asker marked the question as safe to answer without a person.
"""

from decide.domain import limits
from decide.domain.handlers import answers, blocking, lifted_deadlines, safety, topics
from decide.domain.handlers.ledger import Ledger
from decide.domain.model import events, kinds
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Wording
from decide.domain.model.question import Question


def join(ledger: Ledger, draft: Decision, question: Question) -> Decision | None:
    """Adds the request to a pending decision on its topic, if one fits, and returns that."""
    for shared in topics.pending(ledger, draft):
        # An agent reads the answer by its position, so the options must be in its own order.
        if not topics.one_answer_fits(shared, draft) or not topics.same_order(shared, draft):
            continue
        asker = draft.requestors[0]
        wordings = _merge_wordings(shared, draft)
        new_work = [work for work in question.blockers if work not in shared.blocks]
        if asker in shared.requestors and not new_work and wordings == shared.wordings:
            ledger.replayed = True  # The same agent has repeated itself, so nothing is added.
            return shared if draft.low_risk else clear_low_risk(ledger, shared)
        wording_chars = sum(len(wording.question) + len(wording.context) for wording in wordings)
        has_room = (
            len(shared.requestors) < limits.JOINED_REQUESTS
            and len(shared.blocks) + len(new_work) <= limits.JOINED_REQUESTS
            and wording_chars <= limits.WORDINGS_CHARS
        )
        if has_room:
            if wordings != shared.wordings and not draft.low_risk:
                # The new text has to be read. `must_read` refuses an answer to any revision before
                # the `Joined` event, which is recorded next.
                shared = shared.but(must_read=shared.events + 1)
            return _merge_request(ledger, shared.but(wordings=wordings), draft, new_work)
    return None


def _merge_wordings(shared: Decision, draft: Decision) -> tuple[Wording, ...]:
    """The shared decision's alternative wordings, plus the draft's if its text is new."""
    notes = [
        f"{own.label}: {own.description}"
        for own, other in zip(draft.options, shared.options, strict=True)
        if own.description not in ("", other.description)
    ]
    context = "" if draft.context == shared.context else draft.context
    context = "\n".join(filter(None, [context, *notes]))
    known = {
        (shared.question, ""),
        *((wording.question, wording.context) for wording in shared.wordings),
    }
    if (draft.question, context) in known:
        return shared.wordings
    wording = Wording(by=draft.requestors[0].name, question=draft.question, context=context)
    return (*shared.wordings, wording)


def _merge_request(
    ledger: Ledger, shared: Decision, draft: Decision, new_work: list[str]
) -> Decision:
    urgent = draft.urgency == "high" and shared.urgency != "high"
    asker = draft.requestors[0]
    shared = blocking.block(ledger, shared, new_work).but(
        requestors=shared.requestors if asker in shared.requestors else (*shared.requestors, asker),
        urgency=min(shared.urgency, draft.urgency, key=kinds.URGENCIES.index),
        low_risk=shared.low_risk and draft.low_risk,
    )
    shared = ledger.record(shared, events.Joined(urgent=urgent))
    # A deadline chooses the recommended option. It is removed unless the joining agent asked for
    # the same, since its work must not go ahead on another agent's default.
    has_deadline = shared.timing.window is not None  # The window is the deadline's length.
    accepts_default = draft.timing.window is not None and draft.recommended == shared.recommended
    if has_deadline and not accepts_default:
        return lifted_deadlines.lift(ledger, shared, "joined")
    return shared


def clear_low_risk(ledger: Ledger, pending: Decision) -> Decision:
    """Makes a pending decision wait for a person, as its repeated request was not low-risk."""
    if not pending.low_risk:
        return pending
    pending = pending.but(low_risk=False)
    ledger.put(pending)
    return lifted_deadlines.lift_if_unsafe(ledger, pending)


def find(ledger: Ledger, draft: Decision) -> Decision | None:
    """Finds the precedent that may answer the draft. None if there is no usable one."""
    # `fresh` means that the asker wants a person's answer, and not an earlier one.
    if draft.fresh or safety.why_a_person(draft, "precedent"):
        return None
    source = topics.last_answered(ledger, draft)
    # Each reuse is recorded, so that it can be reversed. When that list is full, ask a person.
    if not source or len(source.dependents) >= limits.DEPENDENTS:
        return None
    return source if topics.is_reusable(source) else None


def apply(ledger: Ledger, decision: Decision, source: Decision) -> Decision:
    """Answers the decision with its precedent's answer."""
    answer = topics.as_precedent(ledger, source, decision)
    return answers.settle(ledger, topics.relying_on(ledger, source, decision), answer)
