"""How lists are printed: of decisions, work, events and mail."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from decide.cli.output import standing_rules
from decide.cli.output.layouts import (
    age_since,
    blocking_fields,
    describe_call,
    describe_deadline,
    describe_outcome,
    describe_resolver,
    describe_session,
    describe_source,
    format_fields,
    option_labels,
    work_ids,
)
from decide.client import Decision, Rows
from decide.domain.text import counted, hanging, indented, one_line, shorten
from decide.domain.times import epoch, to_the_second
from decide.domain.views import calls

if TYPE_CHECKING:
    from decide.domain.views import schemas

_MARKS = {"pending": "●", "resolved": "✓", "cancelled": "✗", "superseded": "↺"}

_MAX_LINE_CHARS = 160


def listing(rows: Rows[Decision], pending: bool) -> list[str]:
    title = "Pending Decisions" if pending else "Decisions"
    count = f"{len(rows):,} of {rows.total:,}" if rows.more and rows.total else f"{len(rows):,}"
    lines = [f"📋 {title} ({count})"]
    for record in rows:
        lines += ["", *_format_entry(record)]
    if any(option["recommended"] for record in rows for option in record.options):
        lines += ["", "(* = recommended)"]
    return lines


def _format_entry(record: Decision) -> list[str]:
    start = f"  {_MARKS[record.status]} {record.id}"
    if record.source:
        origin = {"From": describe_source(record.source), "Superseded by": record.superseded_by}
        return [f"{start} [TRACKED] {one_line(record.question)}", *format_fields(origin, 4)]
    tags = f"[{record.urgency.upper()}]"
    if record.kind == "destructive":
        tags += " [DESTRUCTIVE]"
    unsettled = [each["id"] for each in record.predecessors if each["status"] == "pending"]
    named = {
        "Requested by": f"{record.requested_by} · Age: {age_since(record.created_at)}",
        "Session": describe_session(record),
        "Call": describe_call(record),
        "Options": option_labels(record, "*"),
        **blocking_fields(record),
        "Deadline": describe_deadline(record),
        "Waiting for": ", ".join(unsettled),
        "Answer": record.answer
        and f"{shorten(record.answer, _MAX_LINE_CHARS)} (by {describe_resolver(record)})",
        "Edited": shorten(calls.edit_in(record), _MAX_LINE_CHARS),
        "Run": record.run_state,
        "Cancelled by": record.cancelled_by,
        "Holding": work_ids(record, "held"),
    }
    return [f"{start} {tags} {shorten(record.question, _MAX_LINE_CHARS)}", *format_fields(named, 4)]


def dashboard(board: schemas.DashboardJson) -> list[str]:
    from humanize import naturaltime

    def name(record: Decision) -> str:
        return f"{record['id']}: {shorten(record['question'], 100)}"

    def rest(total: int, shown: int) -> list[str]:
        return [f"  ... and {total - shown:,} more"] if total > shown else []

    lines = ["📋 Decision Dashboard", "", f"Pending ({board['pending_total']:,})"]
    lines += [
        f"  ● [{each['urgency'].upper()}] {name(each)} ({age_since(each['created_at'])})"
        for each in board["pending"]
    ]
    lines += rest(board["pending_total"], len(board["pending"]))
    lines += ["", f"Recently Resolved ({len(board['recently_resolved'])})"]
    for each in board["recently_resolved"]:
        when = naturaltime(max(time.time() - epoch(each["resolved_at"] or ""), 0))
        answer = shorten(each["answer"] or "", 60)
        lines.append(f'  ✓ {name(each)} → "{answer}" ({when.replace("a day ago", "yesterday")})')
    spans = {
        urgency: _format_duration(seconds) for urgency, seconds in board["stale_after"].items()
    }
    thresholds = ", ".join(f"{span} {urgency}" for urgency, span in spans.items())
    if len(set(spans.values())) == 1:
        thresholds = spans["high"]
    lines += ["", f"Stale (unresolved > {thresholds}): {board['stale_total']:,}"]
    lines += [f"  ⚠ {name(each)} ({age_since(each['created_at'])} old)" for each in board["stale"]]
    lines += rest(board["stale_total"], len(board["stale"]))
    if board["decided_without_you"]:
        lines += ["", *standing_rules.format_automatic_answers(board["decided_without_you"])]
    if board["held_total"]:
        lines += ["", f"Work is held by {counted(board['held_total'], 'settled decision')}."]
        lines += ["Run 'decide blocked' to see which"]
    return [*lines, "", "Run 'decide list' for details"]


def _format_duration(seconds: float) -> str:
    """Formats in the largest exact unit: "90m", "48h", "3d". Days are used only above two days."""
    units = [(3600, "h"), (60, "m")]
    if seconds > 2 * 86400:
        units.insert(0, (86400, "d"))
    exact = (f"{seconds / size:g}{unit}" for size, unit in units if seconds % size == 0)
    return next(exact, f"{seconds:g}s")


def work_rows(rows: list[schemas.WorkJson], title: str) -> list[str]:
    lines = [f"{title} ({len(rows):,})"]
    for row in rows:
        mark = "●" if row["blocked_by"] else "○"
        name = shorten(row["title"] or "", 100)
        lines += ["", f"  {mark} {row['id']} {name}".rstrip()]
        waiting = [each for each in row["blocked_by"] if each not in row["held_by"]]
        lines += format_fields(
            {"Blocked by": ", ".join(waiting), "Held by": ", ".join(row["held_by"])}, 4
        )
        for each in row["answers"]:
            lines.append(
                f"    {_MARKS[each['status']]} {each['decision_id']}: {describe_outcome(each)}"
            )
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
