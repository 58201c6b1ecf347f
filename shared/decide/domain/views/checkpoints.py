"""The decisions that stand, as Markdown to put back into a model's context."""

from collections.abc import Mapping, Sequence
from typing import Any

from decide.domain.text import counted, one_line


def as_markdown(decisions: Sequence[Mapping[str, Any]], *, verbose: bool) -> list[str]:
    """Each has `id`, `content`, `rationale`, `state` and `superseded_by`."""
    contents = {each["id"]: one_line(each["content"]) for each in decisions}
    current = [
        f"- {contents[each['id']]}"
        + (f" because {one_line(why)}" if (why := each["rationale"]) else "")
        for each in decisions
        if each["state"] == "CURRENT"
    ] or ["*None*"]
    superseded = [
        f"- ~~{contents[each['id']]}~~"
        + (
            f" → Changed to {new.removeprefix('Use ')}"
            if (new := contents.get(each["superseded_by"]))
            else ""
        )
        for each in decisions
        if each["state"] != "CURRENT"
    ]
    if verbose:
        history = ["", "**Superseded:**", *superseded] if superseded else []
        return ["## Decisions", "", "**Current:**", *current, *history]
    hidden = f"*{counted(len(superseded), 'decision')} superseded during session (not shown)*"
    return ["## Decisions", *current, *(["", hidden] if superseded else [])]


def decided_something(record: Mapping[str, Any]) -> bool:
    """Whether it was answered, and is neither a notice nor a reversal that changed nothing."""
    failed_reversal = record["reverses"] and not record["supersedes"]
    answered = record["status"] in ("resolved", "superseded")
    return answered and record["kind"] != "informational" and not failed_reversal


def entry(record: Mapping[str, Any]) -> dict[str, Any]:
    """A stored decision, in the form that `as_markdown` takes."""
    tracked = record["origin"] == "tracked"
    return {
        "id": record["id"],
        "content": record["question"] if tracked else f"{record['question']} {record['answer']}",
        "rationale": record["rationale"] or None,
        "state": "CURRENT" if record["status"] == "resolved" else "SUPERSEDED",
        "supersedes": record["supersedes"],
        "superseded_by": record["superseded_by"],
    }
