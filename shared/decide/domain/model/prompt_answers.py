"""Reads what a person answered at Claude Code's own prompt, the tool AskUserQuestion."""

from collections.abc import Mapping
from typing import Any, NamedTuple

_NO_ANSWER = ("[No preference]", "[User dismissed", "[User did not answer", "(notes only)")
"""How the text starts that Claude Code puts in the place of an answer."""


class PromptAnswer(NamedTuple):
    text: str
    notes: str
    """What the person added to their choice."""


def is_answer(text: object) -> bool:
    return isinstance(text, str) and bool(text.strip()) and not text.startswith(_NO_ANSWER)


def answers_in(result: Mapping[str, Any]) -> dict[str, PromptAnswer]:
    """The answers in the tool's result, by question. A skipped or dismissed question has none."""
    if result.get("afkTimeoutMs"):
        return {}
    answers = {}
    for question, text in _object(result.get("answers")).items():
        annotation = _object(_object(result.get("annotations")).get(question))
        if is_answer(text) and not annotation.get("unanswered"):
            notes = str(annotation.get("notes") or "")
            answers[question] = PromptAnswer(text.strip(), notes.strip())
    return answers


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
