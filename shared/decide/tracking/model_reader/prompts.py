"""Writes the prompt that asks a model for the decisions in one window (batch) of messages."""

import json
from collections.abc import Mapping, Sequence
from importlib.resources import files

from decide.domain.masking import masked
from decide.tracking.log import Entry
from decide.tracking.model_reader.passages import Passage

INSTRUCTIONS = files(__package__).joinpath("prompt.txt").read_text(encoding="utf-8")

_STANDING = """
# Decisions that stand so far

These are on record. Do not list them again. Name one in "supersedes" if a message reverses it.
"""
_LEAD_UP = """
# The messages just before

These have been read, and only give context. List nothing from them.
"""
_MESSAGES = """
# The messages to read

Each line is one message, as JSON.\
"""
_ANSWERS = """ A line with an "id" is a person's answer to a question. It is on record under that \
id, so do not list it."""
_CLOSING = """
That is the end of the conversation. Now reply with the JSON object, as described before it.
"""


def answer_label(position: int) -> str:
    """What the prompt calls an answer that is at this position in its window."""
    return f"A{position}"


def write(
    window: Sequence[Passage], lead_up: Sequence[Passage], standing: Mapping[str, Entry]
) -> str:
    """Builds the prompt. `lead_up` is context, and `standing` has current decisions by label."""
    parts = [INSTRUCTIONS]
    if standing:
        parts.append(_STANDING)
        for label, entry in standing.items():
            parts.append(_json_line({"id": label, "content": entry.decision["content"]}))
    if lead_up:
        parts += [
            _LEAD_UP,
            *(_json_line({"speaker": _speaker(e), "text": e.text}) for e in lead_up),
        ]
    has_answers = any(each.answer for each in window)
    parts.append(_MESSAGES + (_ANSWERS if has_answers else "") + "\n")
    for position, each in enumerate(window):
        name = (
            {"id": answer_label(position)} if each.answer else {"message_index": each.place.number}
        )
        parts.append(_json_line({**name, "speaker": _speaker(each), "text": each.text}))
    return "\n".join([*parts, _CLOSING])


def _speaker(passage: Passage) -> str:
    message = passage.place.message
    return masked(message.speaker[:40]) if message.by_person else "assistant"


def _json_line(fields: Mapping[str, object]) -> str:
    # Even with its tools off, Claude Code attaches the file that "@path" names, and Codex the
    # skill that "$name" names. JSON escapes hide both from the program, but not from the model.
    return json.dumps(fields, ensure_ascii=False).replace("@", "\\u0040").replace("$", "\\u0024")
