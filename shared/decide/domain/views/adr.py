"""Renders a decision as an architecture decision record (ADR), a deterministic Markdown file."""

import re
from collections.abc import Iterable, Mapping

from decide.domain.text import one_line, yes_or_no
from decide.domain.views import calls, checkpoints
from decide.domain.views.bead import call, inert
from decide.domain.views.record import DecisionJson


def file_name(record: DecisionJson) -> str:
    slug = "-".join(re.findall(r"[a-z0-9]+", record.question.lower()))[:50].strip("-")
    return "-".join(filter(None, (record.created_at[:10], slug, record.id))) + ".md"


def files(records: Iterable[DecisionJson]) -> dict[str, str]:
    """Maps file names to contents, for those of the records that settled a real question."""
    decided = list(filter(checkpoints.decided_something, records))
    names = {each.id: file_name(each) for each in decided}
    return {names[each.id]: markdown(each, names) for each in decided}


def markdown(record: DecisionJson, files: Mapping[str, str]) -> str:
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
    sections = {
        "Action": call(record).lstrip("\n"),
        "Context": inert(source["quote"] if source else record.context),
        "Options": "\n".join(options),
        "Decision": "\n\n".join(inert(e) for e in decided if e),
        "Votes": "\n".join(votes),
        "Affected work": inert(", ".join(record.blockers)),
    }
    parts = [f"# {inert(one_line(record.question))}"]
    parts += ["\n".join(f"- {name}: {value}" for name, value in facts.items() if value)]
    parts += [f"## {name}\n\n{text}" for name, text in sections.items() if text.strip()]
    return "\n\n".join(parts) + "\n"
