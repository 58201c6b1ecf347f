"""A decision as a bead: the Markdown description, and the YAML around it."""

import re
from typing import TYPE_CHECKING, Any

from decide.domain.text import one_line, printable
from decide.domain.times import to_the_second

if TYPE_CHECKING:
    from decide.domain.shapes import DecisionJson

# What would open a heading, rule, fence or one of our own fields, even inside a quote or list.
_STRUCTURE = re.compile(
    r"^([ \t>]{0,40}(?:(?:[-+*]|\d{1,9}[.)])[ \t][ \t>]{0,40}){0,9})"
    r"(?=#|```|~~~|\*\*|_|[-=*][-=* \t]*$)",
    re.MULTILINE,
)
_HTML = re.compile(r"(\\*)<(?=[A-Za-z/!?])")


def inert(text: str) -> str:
    """Users' text, escaped so that none of it can pass for the Markdown around it."""
    return _HTML.sub(r"\1\1\\<", _STRUCTURE.sub(r"\1\\", printable(text))).strip("\n")


def description(record: "DecisionJson") -> str:
    parts = [f"## Question\n{inert(record['question'])}"]
    if record["context"].strip():
        parts.append(f"## Context\n{inert(record['context'])}")
    if record["options"]:
        parts.append("## Options")
    for number, option in enumerate(record["options"], 1):
        heading = f"### {number}. {inert(one_line(option['label']))}"
        heading += " (Recommended)" * option["recommended"]
        heading += " ✓ CHOSEN" * (number in record["chosen"])
        parts.append(f"{heading}\n{inert(option['description'])}".rstrip())
    if ending := _ending(record):
        parts.append("\n".join(["---", *ending]))
    footer = f"---\n_Decision requested by: {inert(', '.join(record['requestors']))}_"
    if blocked := [block["id"] for block in record["blocks"] if block["state"] != "released"]:
        footer += f"\n_Blocking: {inert(', '.join(blocked))}_"
    return "\n\n".join([*parts, footer]) + "\n"


def _ending(record: "DecisionJson") -> list[str]:
    if record["resolved_at"]:
        heading = "## Resolution"
        fields = {
            "Chosen": record["answer"],
            "Rationale": record["rationale"],
            "Resolved by": record["resolved_by"],
            "Resolved at": to_the_second(record["resolved_at"]),
            "Superseded by": record["superseded_by"],
        }
    elif record["cancelled_at"]:
        heading = "## Cancellation"
        fields = {
            "Reason": record["cancel_reason"],
            "Cancelled by": record["cancelled_by"],
            "Cancelled at": to_the_second(record["cancelled_at"]),
        }
    else:
        return []
    return [heading, *(f"**{name}:** {inert(text)}" for name, text in fields.items() if text)]


def as_yaml(record: "DecisionJson") -> str:
    import yaml

    class Dumper(yaml.SafeDumper):
        def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
            super().increase_indent(flow, False)

    def dumped(value: Any, style: str | None = None) -> str:
        return yaml.dump(value, None, Dumper, default_style=style, allow_unicode=True, width=2**30)

    # YAML cannot keep a literal block whose lines hold tabs or end in spaces.
    body = "\n".join(line.expandtabs(4).rstrip() for line in description(record).split("\n"))
    text = "".join(f"{name}: {record[name]}\n" for name in ("id", "type", "status", "priority"))
    text += "title: " + dumped(record["title"], '"')
    text += dumped({"labels": record["labels"]})
    text += "description: " + dumped(body, "|")
    text += f"created_at: {to_the_second(record['created_at'])}\n"
    text += dumped({"created_by": record["requested_by"]})
    if closed := record["resolved_at"] or record["cancelled_at"]:
        text += f"closed_at: {to_the_second(closed)}\n"
    return text
