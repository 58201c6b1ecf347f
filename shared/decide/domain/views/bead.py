"""Renders a decision as a bead, which is an issue in the Beads tracker (whose CLI is `bd`)."""

import re
import zlib
from typing import TYPE_CHECKING, Any

from decide.domain.model.names import STATE_LABELS
from decide.domain.text import indented, one_line, printable, shorten
from decide.domain.times import to_the_second
from decide.domain.views import calls
from decide.domain.views.record import DecisionJson

if TYPE_CHECKING:
    from decide.domain.views.record_parts import BlockJson

# The start of a line that would become a heading, rule, code fence or `**Field:**`, even inside a
# quote or list. Group 1 is the prefix, such as `> - ` in `> - # Title`.
_STRUCTURE = re.compile(
    r"^([ \t>]{0,40}(?:(?:[-+*]|\d{1,9}[.)])[ \t][ \t>]{0,40}){0,9})"
    r"(?=#|```|~~~|\*\*|_|[-=*][-=* \t]*$)",
    re.MULTILINE,
)
_TITLE_BYTES = 500
_TEXT_BYTES = 60_000
_LABEL_CHARS = 255
_FAR_FUTURE = "2099-01-01T00:00:00Z"
"""A bead that is deferred to this date still blocks, but `bd ready` does not list it as work."""
_NEEDS_HUMAN_LABEL = "human"
_HTML = re.compile(r"(\\*)<(?=[A-Za-z/!?])")
"""The start of a tag such as `<b>`, with any backslashes before it."""


def inert(text: str) -> str:
    """Escapes users' text, so that it cannot add Markdown structure or HTML."""
    return _HTML.sub(r"\1\1\\<", _STRUCTURE.sub(r"\1\\", printable(text))).strip("\n")


def call(record: DecisionJson) -> str:
    """The record's action as a Markdown code block, which keeps its characters and its layout."""
    lines = calls.of_record(record).lines() if record.action else []
    return "\n" + indented("\n".join(lines), 4) if lines else ""


def description(record: DecisionJson) -> str:
    parts = [f"## Question\n{inert(record.question)}"]
    if record.action:
        parts.append(f"## Action\n{call(record)}")
    if record.context.strip():
        parts.append(f"## Context\n{inert(record.context)}")
    for wording in record.wordings:
        said = "\n".join(filter(None, (wording["question"], wording["context"])))
        parts.append(f"## Also asked by {inert(wording['by'])}\n{inert(said)}")
    if record.options:
        parts.append("## Options")
    for number, option in enumerate(record.options, 1):
        heading = f"### {number}. {inert(one_line(option['label']))}"
        if option["recommended"]:
            heading += " (Recommended)"
        if number in record.chosen:
            heading += " ✓ CHOSEN"
        parts.append(f"{heading}\n{inert(option['description'])}".rstrip())
    if ending := _outcome_lines(record):
        parts.append("\n".join(["---", *ending]))
    footer = f"---\n_Decision requested by: {inert(', '.join(record.requestors))}_"
    if blocked := [block["id"] for block in record.blocks if _is_blocking(block)]:
        footer += f"\n_Blocking: {inert(', '.join(blocked))}_"
    return "\n\n".join([*parts, footer]) + "\n"


def _is_blocking(block: "BlockJson") -> bool:
    return block["state"] != "released" and block["in_beads"] != "failed"


def _outcome_lines(record: DecisionJson) -> list[str]:
    if record.resolved_at:
        heading = "## Resolution"
        fields = {
            "Chosen": record.answer,
            "Edited": calls.edit_in(record),
            "Rationale": record.rationale,
            "Resolved by": record.resolved_by,
            "Resolved at": to_the_second(record.resolved_at),
            "Superseded by": record.superseded_by,
        }
    elif record.cancelled_at:
        heading = "## Cancellation"
        fields = {
            "Reason": record.cancel_reason,
            "Cancelled by": record.cancelled_by,
            "Cancelled at": to_the_second(record.cancelled_at),
        }
    else:
        return []
    return [heading, *(f"**{name}:** {inert(text)}" for name, text in fields.items() if text)]


def as_yaml(record: DecisionJson) -> str:
    import yaml

    class Dumper(yaml.SafeDumper):
        def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
            super().increase_indent(flow, False)

    def dumped(value: Any, style: str | None = None) -> str:
        return yaml.dump(value, None, Dumper, default_style=style, allow_unicode=True, width=2**30)

    # YAML cannot keep a literal block whose lines hold tabs or end in spaces.
    body = "\n".join(line.expandtabs(4).rstrip() for line in description(record).split("\n"))
    text = "".join(f"{name}: {record[name]}\n" for name in ("id", "type", "status", "priority"))
    text += "title: " + dumped(record.title, '"')
    text += dumped({"labels": record.labels})
    text += "description: " + dumped(body, "|")
    text += f"created_at: {to_the_second(record.created_at)}\n"
    text += dumped({"created_by": record.requested_by})
    if closed := record.resolved_at or record.cancelled_at:
        text += f"closed_at: {to_the_second(closed)}\n"
    return text


def local_id(decision_id: str, prefix: str) -> str:
    """The decision's ID in a Beads database, which takes only IDs with its own prefix."""
    return f"{prefix}-{decision_id.partition('-')[2]}"


def is_state_label(label: str) -> bool:
    return label == _NEEDS_HUMAN_LABEL or label.startswith(STATE_LABELS)


def _truncate(text: str, limit: int, note: str, tail: str = "") -> str:
    """Fits `text + tail` into `limit` bytes, by cutting `text` and appending `note` to it."""
    if len((text + tail).encode()) <= limit:
        return text + tail
    room = limit - len((note + tail).encode())
    return text.encode()[:room].decode(errors="ignore") + note + tail


def as_bead(record: DecisionJson, bead_id: str) -> dict[str, Any]:
    """The decision as a row of `bd export`. The bead stays open for as long as it holds work."""
    more = f"decide show {record.id}"
    question, mark, outcome = record.title.partition(" [RESOLVED: ")
    cut = len(one_line(record.question)) > len(question.removesuffix(" [CANCELLED]"))
    if cut:
        question += f" ({more})"
    if mark:
        outcome = f"{mark}{shorten(outcome[:-1], 60)}]"
    title = _truncate(question, _TITLE_BYTES, f"… ({more})", outcome)
    text, rule, ending = description(record).partition("\n---\n")
    ending = _truncate(rule + ending, _TEXT_BYTES // 2, f"\n[Shortened. For all of it: {more}]\n")
    text = _truncate(text, _TEXT_BYTES, f"\n\n[Shortened. For all of it: {more}]\n", ending)
    is_open = record.status == "pending" or any(e["state"] == "held" for e in record.blocks)
    labels = [each[:_LABEL_CHARS] for each in record.labels if not each.startswith("provides:")]
    ended_at = record.resolved_at or record.cancelled_at
    closing = {
        "closed_at": ended_at,
        "close_reason": _truncate(comment(record), 2000, f"… ({more})"),
    }
    return {
        "id": bead_id,
        "title": title,
        "description": text,
        "status": "open" if is_open else "closed",
        "priority": record.priority,
        "issue_type": "decision",
        "labels": [*labels, _NEEDS_HUMAN_LABEL] if is_open else labels,
        "created_at": record.created_at,
        "created_by": record.requested_by,
        "updated_at": ended_at or record.created_at,
        "defer_until": _FAR_FUTURE,
        # The checksum tells whether the text is current, however bd has stored it.
        "metadata": {"decide": record.id, "text": f"{zlib.crc32((title + text).encode()):x}"},
        **({} if is_open else closing),
    }


def as_epic(bead: dict[str, Any], bead_id: str) -> dict[str, Any]:
    """A copy that can block an epic. It has no labels, so audit queries count the decision once."""
    return bead | {"id": bead_id, "issue_type": "epic", "labels": []}


def comment(record: DecisionJson) -> str:
    """The comment that tells blocked work of the outcome. Its first line identifies it."""
    held = any(each["state"] == "held" for each in record.blocks)
    ending = "was cancelled" if record.status == "cancelled" else "is resolved"
    if record.supersedes:
        ending += f" and reverses {record.supersedes}"
    consequence = "this work stays held" if held else "it does not block this work"
    facts = {
        "Answer": record.answer,
        "Edited before it was approved": calls.edit_in(record),
        "Rationale": record.rationale,
        "Reason": record.cancel_reason,
        "By": record.resolved_by or record.cancelled_by,
        "Question": record.question,
    }
    lines = [f"{name}: {inert(text)}" for name, text in facts.items() if text]
    text = "\n".join([f"Decision {record.id} {ending}; {consequence}.", *lines])
    return _truncate(text, _TEXT_BYTES, f"… (decide show {record.id})")
