"""Decides which requests on a topic are the same question, and keeps the `Topic` records.

A topic lets many agents share one answer. The last answer that a person gave is its precedent. A
gate is a question that can be refused. A reversal is a new decision that replaces an answer.

`Topic.open` holds the IDs of the pending decisions, and `Topic.standing` that of the precedent. A
decision's own `precedent` is the ID of the decision whose answer it reused.
"""

from decide.domain import limits
from decide.domain.handlers import safety
from decide.domain.handlers.ledger import Ledger
from decide.domain.model import options
from decide.domain.model.decision import Decision
from decide.domain.model.names import AUTO
from decide.domain.model.parts import Answer
from decide.domain.stored import Topic, digest
from decide.domain.text import folded


def key(decision: Decision) -> str | None:
    """A key that two questions share if one answer, from the same people, could serve both.

    None if the question may not share an answer.
    """
    if not decision.topic or decision.after or decision.kind in ("destructive", "informational"):
        return None
    per_request_fields = (decision.action, decision.not_by, decision.callback, decision.metadata)
    if decision.attachments:
        return None  # Whoever answered another request has not seen these files.
    if any(per_request_fields) or decision.input is not None or decision.while_waiting:
        return None  # Each of these belongs to one request, and a shared answer would lose it.
    labels = _labels(decision)
    terms = (
        decision.kind,
        decision.multiple,
        sorted(decision.assignment.assignees),
        decision.quorum,
    )
    gate = None
    if decision.is_gate:
        # An approval covers only what the person read, so all of a gate's text must match.
        descriptions = [folded(option.description) for option in decision.options]
        options = sorted(zip(labels, descriptions, decision.meanings, strict=True))
        gate = (
            folded(decision.question),
            folded(decision.context),
            options,
            bool(decision.approve),
        )
    return digest(decision.place.project, folded(decision.topic), sorted(labels), terms, gate)


def _labels(decision: Decision) -> list[str]:
    return [folded(label) for label in decision.option_labels]


def _same_labels(one: Decision, other: Decision) -> bool:
    return options.are_the_same(one.option_labels, other.option_labels)


def _all_texts(decision: Decision) -> set[str]:
    texts = [decision.question, decision.context]
    texts += [
        f"{option.label}: {option.description}" for option in decision.options if option.description
    ]
    texts += [text for wording in decision.wordings for text in (wording.question, wording.context)]
    return set(map(folded, texts)) - {""}


def shows_every_word(shown: Decision, other: Decision) -> bool:
    """Whether a person who read the first has read all that the second says."""
    return _all_texts(other) <= _all_texts(shown)


def same_order(one: Decision, other: Decision) -> bool:
    return _labels(one) == _labels(other)


def one_answer_fits(one: Decision, other: Decision) -> bool:
    """Whether two questions with one key are worded alike, or are both low-risk plain choices."""
    if "destructive" in (one.kind, other.kind):
        return False  # A pattern can make a question destructive after it got its key.
    if not _same_labels(one, other):
        return False
    return folded(one.question) == folded(other.question) or (one.low_risk and other.low_risk)


def _load_topic(ledger: Ledger, decision: Decision) -> Topic | None:
    return ledger.get(Topic, decision.topic_key) if decision.topic_key else None


def pending(ledger: Ledger, decision: Decision) -> list[Decision]:
    """The pending decisions that have this one's key."""
    topic = _load_topic(ledger, decision)
    return list(ledger.decisions(topic.open if topic else ()))


def last_answered(ledger: Ledger, decision: Decision) -> Decision | None:
    """The precedent: the decision with the same topic key that a person answered last."""
    topic = _load_topic(ledger, decision)
    source = ledger.get(Decision, topic.standing) if topic and topic.standing else None
    return source if source and _same_labels(source, decision) else None


def note_asked(ledger: Ledger, decision: Decision) -> None:
    if decision.topic_key:
        topic = _load_topic(ledger, decision) or Topic(id=decision.topic_key)
        ledger.put(topic.but(open=(*topic.open, decision.id)[-limits.OPEN_ON_A_TOPIC :]))


def note_ended(ledger: Ledger, decision: Decision) -> None:
    """Removes the decision from its topic's open list. A person's answer becomes the precedent."""
    if not (topic := _load_topic(ledger, decision)):
        return
    # A reversal sets the precedent only if what it replaced was the precedent.
    may_set_precedent = not decision.lineage.reverses or topic.standing in (
        decision.lineage.supersedes,
        None,
    )
    if (
        _has_a_persons_own_answer(decision)
        and may_set_precedent
        and not decision.is_failed_reversal
    ):
        topic = topic.but(standing=decision.id)
    ledger.put(topic.but(open=tuple(open_id for open_id in topic.open if open_id != decision.id)))


def _has_a_persons_own_answer(decision: Decision) -> bool:
    return bool(decision.answer and decision.answer.by_person and not decision.precedent)


def is_reusable(source: Decision) -> bool:
    """Whether its answer may serve other requests on its topic."""
    if not (source.answer and _has_a_persons_own_answer(source) and source.status == "resolved"):
        return False
    # An approval that needed --release applies to that work only, so it is not reused.
    without_override = safety.ending_of(source.answer)._replace(release=None)
    return not source.approved or safety.effect(source, without_override).releases


def answer_by_label(source: Decision, other: Decision) -> Answer:
    """The source's answer, with its options counted as the other decision lists them."""
    assert source.answer
    theirs = _labels(source)
    own = _labels(other)
    chosen = sorted(own.index(theirs[number - 1]) + 1 for number in source.answer.chosen)
    return source.answer.but(chosen=tuple(chosen))


def as_precedent(ledger: Ledger, source: Decision, other: Decision) -> Answer:
    return answer_by_label(source, other).but(
        by=AUTO, at=ledger.now, authority="precedent", on_behalf_of=None, channel=None
    )


def relying_on(ledger: Ledger, source: Decision, decision: Decision) -> Decision:
    """Links a decision to the one whose answer it takes, so that a reversal reaches it."""
    source = ledger.decision(source.id)
    ledger.put(source.but(dependents=(*source.dependents, decision.id)))
    return decision.but(precedent=source.id)
