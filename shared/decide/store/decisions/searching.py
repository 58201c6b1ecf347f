"""What a text search reads of a decision. A word is found inside any other, in any case."""

from collections.abc import Sequence

from decide.domain import json_values
from decide.domain.model.decision import Decision
from decide.domain.text import folded


def words_of(decision: Decision) -> str:
    """Each of its words once, with a space between."""
    texts = [decision.id, decision.question, decision.context, *decision.labels, *decision.blocks]
    texts += [f"{option.label}\n{option.description}" for option in decision.options]
    texts += [decision.source.name, decision.source.quote] if decision.source else []
    texts += [decision.place.project or "", decision.place.branch or "", decision.topic or ""]
    texts += [*(each.name for each in decision.requestors), decision.session]
    texts.append(decision.place.session or "")
    texts += [*decision.assignees, decision.ended_by or ""]
    texts += [each.by for each in decision.votes] + [each.by for each in decision.comments]
    texts += [comment.text for comment in decision.comments]
    texts += [f"{each.question}\n{each.context}" for each in decision.wordings]
    texts += decision.action.passages() if decision.action else []
    if decision.answer:
        texts += [
            json_values.as_text(e) for e in (decision.answer.args, decision.answer.value) if e
        ]
        texts += [decision.answer.text or "", decision.answer.rationale]
    if decision.cancellation:
        texts.append(decision.cancellation.reason)
    return " ".join(dict.fromkeys(folded("\n".join(texts)).split()))


def holds_all(decision: Decision, words: Sequence[str]) -> bool:
    text = words_of(decision) if words else ""
    return all(word in text for word in words)


def may_hold(stored: str, words: Sequence[str]) -> bool:
    """False if a stored record certainly lacks a word, which most do. It parses nothing."""
    # In ASCII JSON a plain word stands unescaped.
    plain = [word for word in words if word.isalnum()]
    if not (plain and stored.isascii()):
        return True
    lowered = stored.lower()
    return all(word in lowered for word in plain)
