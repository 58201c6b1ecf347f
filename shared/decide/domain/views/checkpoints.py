"""Renders a checkpoint: a Markdown list of current decisions, to put into a model's context."""

from collections.abc import Mapping, Sequence
from typing import Any

from decide.domain.text import counted, one_line, shorten
from decide.domain.views import calls
from decide.domain.views.record import DecisionJson


def as_markdown(decisions: Sequence[Mapping[str, Any]], *, verbose: bool) -> list[str]:
    """The checkpoint's lines. Each decision is a row as `decide track --json` prints it."""
    contents = {each["id"]: one_line(each["content"]) for each in decisions}
    current = []
    superseded = []
    for each in decisions:
        content = contents[each["id"]]
        if each["state"] == "CURRENT":
            because = f" because {one_line(each['rationale'])}" if each["rationale"] else ""
            current.append(f"- {content}{because}")
        elif successor := contents.get(each["superseded_by"]):
            superseded.append(f"- ~~{content}~~ → Changed to {successor.removeprefix('Use ')}")
        else:
            superseded.append(f"- ~~{content}~~")
    current = current or ["*None*"]
    if verbose:
        history = ["", "**Superseded:**", *superseded] if superseded else []
        return ["## Decisions", "", "**Current:**", *current, *history]
    hidden = f"*{counted(len(superseded), 'decision')} superseded during session (not shown)*"
    return ["## Decisions", *current, *(["", hidden] if superseded else [])]


def with_guesses(decisions: Sequence[Mapping[str, Any]], *, verbose: bool, ids: bool) -> list[str]:
    """The checkpoint of certain decisions, then quotes of those that were only possibly made."""
    lines = as_markdown([each for each in decisions if each["certain"]], verbose=verbose)
    guesses = [
        f'- Message {each["message_index"]}: "{shorten(each["quote"], 300)}"'
        + (f" ({each['id']})" if ids else "")
        for each in decisions
        if not each["certain"] and each["state"] == "CURRENT"
    ]
    return [*lines, "", "## Possibly decided", *dict.fromkeys(guesses)] if guesses else lines


def decided_something(record: DecisionJson) -> bool:
    """Whether it was answered, and is neither informational nor a reversal that failed."""
    failed_reversal = record.reverses and not record.supersedes
    answered = record.status in ("resolved", "superseded")
    return answered and record.kind != "informational" and not failed_reversal


def entry(record: DecisionJson) -> dict[str, Any]:
    """A stored decision, in the form that `as_markdown` takes."""
    content = record.question
    if record.origin != "tracked":
        content += f" {record.answer}"
    if record.action:
        args = record.action["args"] if record.args is None else record.args
        content += f": {calls.summary(record.action['tool'], args, 300)}"
    return {
        "id": record.id,
        "content": content,
        "rationale": record.rationale or None,
        "state": "CURRENT" if record.status == "resolved" else "SUPERSEDED",
        "supersedes": record.supersedes,
        "superseded_by": record.superseded_by,
    }
