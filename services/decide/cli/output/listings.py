"""How lists are printed: of decisions, work, events and mail."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from decide.client import Decision, Rows
from decide.domain.text import counted, hanging, indented, one_line, shorten
from decide.domain.times import epoch, to_the_second

if TYPE_CHECKING:
    from decide.domain.views import schemas
from decide.cli.output.layouts import (
    blocks,
    deadline,
    facts,
    option_labels,
    outcome,
    since,
    source,
    work,
)

_MARKS = {"pending": "●", "resolved": "✓", "cancelled": "✗", "superseded": "↺"}

_LINE = 160


def listing(rows: Rows[Decision], pending: bool) -> list[str]:
    count = f"{len(rows):,}" + (f" of {rows.total:,}" if rows.more and rows.total else "")
    lines = [f"📋 {'Pending ' * pending}Decisions ({count})"]
    for record in rows:
        tags = f"[{record.urgency.upper()}]" + " [DESTRUCTIVE]" * (record.kind == "destructive")
        if record.source:
            lines += [
                "",
                f"  {_MARKS[record.status]} {record.id} [TRACKED] {one_line(record.question)}",
            ]
            lines += facts({"From": source(record), "Superseded by": record.superseded_by}, 4)
            continue
        ending = record.answer and f"{shorten(record.answer, _LINE)} (by {record.resolved_by})"
        named = {
            "Requested by": f"{record.requested_by} · Age: {since(record.created_at)}",
            "Options": option_labels(record, "*"),
            **blocks(record),
            "Deadline": deadline(record),
            "Waiting for": ", ".join(
                e["id"] for e in record.predecessors if e["status"] == "pending"
            ),
            "Answer": ending,
            "Cancelled by": record.cancelled_by,
            "Holding": work(record, "held"),
        }
        headline = f"  {_MARKS[record.status]} {record.id} {tags} {shorten(record.question, _LINE)}"
        lines += ["", headline, *facts(named, 4)]
    starred = any(option["recommended"] for record in rows for option in record.options)
    return lines + ["", "(* = recommended)"] * starred


def dashboard(board: schemas.DashboardJson) -> list[str]:
    from humanize import naturaltime

    def name(record: schemas.DecisionJson) -> str:
        return f"{record['id']}: {shorten(record['question'], 100)}"

    def rest(total: int, shown: int) -> list[str]:
        return [f"  ... and {total - shown:,} more"] * (total > shown)

    lines = ["📋 Decision Dashboard", "", f"Pending ({board['pending_total']:,})"]
    lines += [
        f"  ● [{each['urgency'].upper()}] {name(each)} ({since(each['created_at'])})"
        for each in board["pending"]
    ]
    lines += rest(board["pending_total"], len(board["pending"]))
    lines += ["", f"Recently Resolved ({len(board['recently_resolved'])})"]
    for each in board["recently_resolved"]:
        when = naturaltime(max(time.time() - epoch(each["resolved_at"] or ""), 0))
        answer = shorten(each["answer"] or "", 60)
        lines.append(f'  ✓ {name(each)} → "{answer}" ({when.replace("a day ago", "yesterday")})')
    spans = {urgency: _span(seconds) for urgency, seconds in board["stale_after"].items()}
    after = ", ".join(f"{span} {urgency}" for urgency, span in spans.items())
    after = spans["high"] if len(set(spans.values())) == 1 else after
    lines += ["", f"Stale (unresolved > {after}): {board['stale_total']:,}"]
    lines += [f"  ⚠ {name(each)} ({since(each['created_at'])} old)" for each in board["stale"]]
    lines += rest(board["stale_total"], len(board["stale"]))
    if board["held_total"]:
        lines += ["", f"Work is held by {counted(board['held_total'], 'settled decision')}."]
        lines += ["Run 'decide blocked' to see which"]
    return [*lines, "", "Run 'decide list' for details"]


def _span(seconds: float) -> str:
    units = [(86400, "d")] * (seconds > 2 * 86400) + [(3600, "h"), (60, "m")]
    exact = (f"{seconds / size:g}{unit}" for size, unit in units if seconds % size == 0)
    return next(exact, f"{seconds:g}s")


def work_rows(rows: list[schemas.WorkJson], title: str) -> list[str]:
    lines = [f"{title} ({len(rows):,})"]
    for row in rows:
        mark, name = "●" if row["blocked_by"] else "○", shorten(row["title"] or "", 100)
        lines += ["", f"  {mark} {row['id']} {name}".rstrip()]
        waiting = [each for each in row["blocked_by"] if each not in row["held_by"]]
        lines += facts({"Blocked by": ", ".join(waiting), "Held by": ", ".join(row["held_by"])}, 4)
        for each in row["answers"]:
            lines.append(f"    {_MARKS[each['status']]} {each['decision_id']}: {outcome(each)}")
    return lines


def history(events: list[schemas.EventJson]) -> list[str]:
    width = max((len(event["type"]) for event in events), default=0)
    return [
        f"{to_the_second(event['at'])}  {event['type']:{width}}  {event['actor']}"
        + (f": {hanging(detail, 4)}" if (detail := event.get("detail")) else "")
        for event in events
    ]


def mailbox(rows: list[schemas.MailJson]) -> list[str]:
    lines = [f"📬 Mail ({len(rows):,})"]
    for mail in rows:
        lines += ["", f"{to_the_second(mail['at'])}  {mail['decision_id'] or ''}"]
        lines += [f"  {one_line(mail['subject'])}", indented(mail["body"], 4)]
    return lines
