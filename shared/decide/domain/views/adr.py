"""Renders a decision as an architecture decision record (ADR), a deterministic Markdown file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from decide.domain.text import one_line, yes_or_no
from decide.domain.times import to_the_second
from decide.domain.views import calls, checkpoints
from decide.domain.views.bead import call, inert
from decide.domain.views.record import DecisionJson

if TYPE_CHECKING:
    from decide.domain.views.schemas import AuditEntryJson

Audited = tuple[DecisionJson, Sequence["AuditEntryJson"]]
"""A decision's record, and the entries of its audit."""


def file_name(record: DecisionJson) -> str:
    slug = "-".join(re.findall(r"[a-z0-9]+", record.question.lower()))[:50].strip("-")
    return "-".join(filter(None, (record.created_at[:10], slug, record.id))) + ".md"


def files(records: Iterable[Audited]) -> dict[str, str]:
    """Maps file names to contents, for those of the records that settled a real question."""
    decided = [pair for pair in records if checkpoints.decided_something(pair[0])]
    names = {record.id: file_name(record) for record, _ in decided}
    return {names[record.id]: markdown(record, audit, names) for record, audit in decided}


def _history_line(entry: AuditEntryJson) -> str:
    line = f"{to_the_second(entry['at'])}: {entry['type']} by {entry['by']}"
    if absent := entry.get("on_behalf_of"):
        line += f" for {absent}"
    what = entry.get("detail") or entry.get("answer")
    return f"- {inert(one_line(f'{line} ({what})' if what else line))}"


def markdown(
    record: DecisionJson, audit: Sequence[AuditEntryJson], files: Mapping[str, str]
) -> str:
    """The text of a decision's file. `files` names the files beside it, by ID, for links."""

    def links(*ids: str | None) -> str:
        return ", ".join(f"[{e}]({files[e]})" if e in files else e for e in ids if e)

    source = record.source
    facts = {
        "ID": record.id,
        "Status": "accepted" if record.status == "resolved" else "superseded",
        "Date": (record.resolved_at or "")[:10],
        "Decided by": inert(f"{', '.join(record.decided_by)} ({record.authority})"),
        "Approved": yes_or_no(record.approved),
        "Asked by": inert(", ".join(record.requestors)),
        "Tracked from": source and inert(one_line(source["name"])),
        "Supersedes": links(record.supersedes),
        "Superseded by": links(record.superseded_by),
        "Follows": links(*record.after),
        "Precedent": links(record.precedent),
    }
    options = [
        f"- {inert(one_line(each['label']))}"
        + (f": {inert(one_line(each['description']))}" if each["description"] else "")
        for each in record.options
    ]
    votes = [
        f"- {inert(each['by'])}: {inert(one_line(calls.of_vote(record, each)))}"
        for each in record.votes
    ]
    decided = (record.answer, calls.edit_in(record), record.rationale)
    says_more = len(audit) > 1 or any({"on_behalf_of", "detail"} & each.keys() for each in audit)
    sections = {
        "Action": call(record).lstrip("\n"),
        "Context": inert(source["quote"] if source else record.context),
        "Options": "\n".join(options),
        "Decision": "\n\n".join(inert(e) for e in decided if e),
        "Votes": "\n".join(votes),
        "Affected work": inert(", ".join(record.blockers)),
        "History": "\n".join(map(_history_line, audit)) if says_more else "",
    }
    parts = [f"# {inert(one_line(record.question))}"]
    parts += ["\n".join(f"- {name}: {value}" for name, value in facts.items() if value)]
    parts += [f"## {name}\n\n{text}" for name, text in sections.items() if text.strip()]
    return "\n\n".join(parts) + "\n"
