"""One question for the fleet: requests on a topic join a pending one, or take its answer."""

from decide.domain import blocking, comments, kinds, limits, settling
from decide.domain.ledger import Ledger
from decide.domain.names import AUTO
from decide.domain.question import Question, digest
from decide.domain.records import Answer, Decision, Topic
from decide.domain.text import folded


def topic_key(draft: Decision) -> str | None:
    """Equal where one answer would mean the same, and needs the same people."""
    if not draft.topic or draft.after or not kinds.may_answer("precedent", draft.kind, False):
        return None
    labels = [folded(each) for each in draft.option_labels]
    terms = (draft.multiple, draft.approve, sorted(draft.assignees), draft.quorum)
    return digest(draft.place.project, folded(draft.topic), labels, terms)


def join(ledger: Ledger, draft: Decision, question: Question) -> tuple[Decision, bool] | None:
    """The pending decision on the draft's topic, and whether this request adds nothing to it."""
    topic = ledger.get(Topic, draft.topic_key) if draft.topic_key else None
    if not topic or not topic.pending:
        return None
    shared, asker = ledger.decision(topic.pending), draft.requestors[0]
    new_work = [each for each in question.blockers if each not in shared.blocks]
    if asker in shared.requestors and not new_work:
        return shared, True
    if (
        len(shared.requestors) >= limits.DEPENDENTS
        or len(shared.blocks) + len(new_work) > limits.BLOCKERS
    ):
        return None
    urgent = draft.urgency == "high" != shared.urgency
    shared = blocking.block(ledger, shared, new_work).but(
        requestors=tuple(dict.fromkeys([*shared.requestors, asker])),
        urgency=min(shared.urgency, draft.urgency, key=kinds.URGENCIES.index),
    )
    # One agent's default must not release the work of another that did not accept it.
    lifted = shared.window is not None and (
        draft.window is None or draft.recommended != shared.recommended
    )
    shared = shared.without_deadline() if lifted else shared
    said = {"", shared.context, *(each.text for each in shared.comments)}
    if draft.context not in said and len(shared.comments) < limits.COMMENTS // 2:
        shared = comments.added(ledger, shared, draft.context)
    return ledger.record(shared, "joined", urgent=urgent, deadline_lifted=lifted), False


def standing(ledger: Ledger, draft: Decision, question: Question) -> Decision | None:
    topic = ledger.get(Topic, draft.topic_key) if draft.topic_key else None
    if not topic or not topic.standing or question.fresh:
        return None
    source = ledger.decision(topic.standing)
    # Past the limit a person is asked again, so that a reversal can still reach all who relied.
    return source if len(source.dependents) < limits.DEPENDENTS else None


def apply(ledger: Ledger, decision: Decision, source: Decision) -> Decision:
    assert source.answer
    ledger.put(source.but(dependents=(*source.dependents, decision.id)))
    answer = Answer(
        **dict(source.answer) | {"by": AUTO, "at": ledger.now, "authority": "precedent"}
    )
    release = False if source.work("held") else None
    return settling.settle(ledger, decision.but(precedent=source.id), answer, release)


def open_topic(ledger: Ledger, decision: Decision) -> None:
    if decision.topic_key:
        topic = ledger.get(Topic, decision.topic_key) or Topic(id=decision.topic_key)
        ledger.put(topic.but(pending=decision.id))
