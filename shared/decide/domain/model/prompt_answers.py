"""Reads what a person answered at Claude Code's own prompt, the tool AskUserQuestion."""

from collections.abc import Mapping
from typing import Any, NamedTuple

_NO_ANSWER = ("[No preference]", "[User dismissed", "[User did not answer", "(notes only)")
"""Prefixes of the placeholders that Claude Code writes when the person gave no answer."""


class PromptAnswer(NamedTuple):
    text: str
    notes: str
    """What the person added to their choice."""


def is_answer(text: object) -> bool:
    return isinstance(text, str) and bool(text.strip()) and not text.startswith(_NO_ANSWER)


def answers_in(result: Mapping[str, Any]) -> dict[str, PromptAnswer]:
    """The answers in the tool's result, by question. A skipped or dismissed question has none."""
    # Claude Code sets this key when the prompt timed out with the person away from the keyboard.
    if result.get("afkTimeoutMs"):
        return {}
    answers = {}
    for question, text in _dict_or_empty(result.get("answers")).items():
        annotation = _dict_or_empty(_dict_or_empty(result.get("annotations")).get(question))
        if is_answer(text) and not annotation.get("unanswered"):
            notes = str(annotation.get("notes") or "")
            answers[question] = PromptAnswer(text.strip(), notes.strip())
    return answers


def _dict_or_empty(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
