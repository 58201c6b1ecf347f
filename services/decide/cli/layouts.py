"""The text that the commands print. Users' words are one line, or indented under a caption."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from decide.client import Decision, Rows
from decide.domain.text import counted, hanging, indented, one_line, shorten
from decide.domain.times import age, epoch, to_the_second

if TYPE_CHECKING:
    from decide.domain import shapes

_MARKS = {"pending": "●", "resolved": "✓", "cancelled": "✗", "superseded": "↺"}
_LINE = 160


def since(stamp: str) -> str:
    return age(time.time() - epoch(stamp))


def work(record: Mapping[str, Any], state: str) -> str:
    return ", ".join(block["id"] for block in record["blocks"] if block["state"] == state)


def _blocks(record: Decision) -> dict[str, str]:
    """Only what is really blocked stands under "Blocking"."""
    blocks = [each for each in record.blocks if each["state"] == "blocking"]
    return {
        "Blocking": ", ".join(e["id"] for e in blocks if e["in_beads"] in (None, "confirmed")),
        "Block still owed in Beads": ", ".join(e["id"] for e in blocks if e["in_beads"] == "owed"),
        "Failed to block": ", ".join(f"{e['id']} ({e['error']})" for e in blocks if e["error"]),
    }


def facts(named: Mapping[str, Any], margin: int = 0) -> list[str]:
    given = {name: str(value) for name, value in named.items() if value}
    return [f"{' ' * margin}{name}: {hanging(text, margin + 2)}" for name, text in given.items()]


def _labels(record: Decision, star: str = "") -> str:
    return ", ".join(one_line(e["label"]) + star * e["recommended"] for e in record.options)


def _kind(record: Decision) -> str:
    if record.never_auto:
        return f"destructive (it mentions {record.never_auto}, so only a person may answer)"
    kind = record.kind + " (low risk)" * record.low_risk
    return "" if kind == "configuration" else kind


def _deadline(record: Decision) -> str:
    if not record.deadline or record.status != "pending":
        return ""
    default = next(each["label"] for each in record.options if each["recommended"])
    return f"{to_the_second(record.deadline)} (then: {one_line(default)})"


def _source(record: Decision) -> str:
    return f"{one_line(record.source['name'])}, message {record.source['message_index']}"


def _tracked(record: Decision) -> list[str]:
    named = {
        "Decision": record.question,
        "Rationale": record.rationale,
        "Tracked from": _source(record),
        "Quote": record.source["quote"],
        "Saved by": f"{record.requested_by} at {to_the_second(record.created_at)}",
        "Project": record.project,
        "Supersedes": record.supersedes,
        "Superseded by": record.superseded_by,
    }
    state = {"resolved": "current", "cancelled": "not a decision"}.get(record.status, record.status)
    return [f"📋 Tracked decision: {record.id} [{state.upper()}]", "", *facts(named)]


def _outcome(row: Mapping[str, Any]) -> str:
    answer = row["answer"] or f"({row['status']})"
    return f"{shorten(row['question'], 100)} → {shorten(answer, 100)}"


def _premises(record: Decision, margin: int = 0) -> list[str]:
    return facts({f"After {each['id']}": _outcome(each) for each in record.predecessors}, margin)


def votes(record: Decision) -> list[str]:
    if not record.quorum:
        return []
    cast = {
        each["by"]: one_line(record.options[each["choice"] - 1]["label"])
        + (f" ({each['rationale']})" if each["rationale"] else "")
        for each in record.votes
    }
    lines = [f"Votes ({record.quorum} for one option settle it):"]
    lines += facts(dict.fromkeys(record.assignees, "(not yet)") | cast, 2)
    stuck = "⚠ The quorum can no longer be reached. An admin may: decide resolve --break-tie"
    return lines + [stuck] * (record.deadlocked and record.status == "pending")


def chain(rows: list[shapes.AnswerJson]) -> list[str]:
    links = [f"{shorten(each['answer'] or '', 60)} ({each['decision_id']})" for each in rows]
    return ["", f"Chain: {' → '.join(links)}"]


def impact(record: Decision, found: shapes.ImpactJson) -> list[str]:
    later = {each["decision_id"]: _outcome(each) for each in found["decisions"]}
    named = {"Work": ", ".join(found["work"]), "Agents": ", ".join(found["agents"]), **later}
    return [f"Relied on {record.id} ({_outcome(record)}):", *(facts(named, 2) or ["  nothing"])]


def requested(record: Decision) -> list[str]:
    named = {
        "Question": record.question,
        "Options": _labels(record),
        **_blocks(record),
        "Kind": _kind(record),
        "Assigned to": ", ".join(record.assignees),
        "Votes needed": record.quorum,
        "Deadline": _deadline(record),
    }
    return [f"📋 Decision requested: {record.id}", *facts(named, 3), *_premises(record, 3)]


def settled(record: Decision) -> list[str]:
    if record.status == "cancelled":
        return [f"✗ Cancelled {record.id}", *facts({"Reason": record.cancel_reason}, 2)]
    headline = f"✓ Resolved {record.id}: {hanging(record.answer or '', 4)}"
    return [headline, *facts({"Rationale": record.rationale}, 2)]


def consequences(record: Decision) -> list[str]:
    """What a command did to the work. Work that another decision blocks is not "unblocked"."""
    never = [block["id"] for block in record.blocks if block["in_beads"] == "failed"]
    freed = [each for each in record.get("unblocked", []) if each not in never]
    lines = [f"→ Unblocked: {', '.join(freed)}"] if freed else []
    released = [block["id"] for block in record.blocks if block["state"] == "released"]
    if waiting := [each for each in released if each not in freed + never]:
        lines.append(f"→ Still blocked by another decision: {', '.join(waiting)}")
    return lines + held(record)


def held(record: Decision) -> list[str]:
    if not (ids := work(record, "held")):
        return []
    return [f"→ Still held: {ids}. A person can let it go ahead: decide release {record.id}"]


def notices(report: shapes.DeliveriesJson | None) -> list[str]:
    if not report or not report["planned"]:
        return ["→ Mail is queued; no notifier has sent it yet (see `decide status`)"]
    lines = []
    for each in sorted(report["deliveries"], key=lambda row: row["channel"] != "mail"):
        if each["channel"] == "mail":
            lines.append(f"→ Mailed {each['to']}{' (overseer)' * (each['to'] == 'human')}")
        elif each["channel"] != "log" and each["state"] != "skipped":
            channel = "Gas Town mail" if each["channel"] == "gt" else each["channel"]
            verb = "Sent" if each["state"] == "sent" else "Queued"
            lines.append(f"→ {verb} {channel} for {each['to']}")
    return lines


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
            lines += facts({"From": _source(record), "Superseded by": record.superseded_by}, 4)
            continue
        ending = record.answer and f"{shorten(record.answer, _LINE)} (by {record.resolved_by})"
        named = {
            "Requested by": f"{record.requested_by} · Age: {since(record.created_at)}",
            "Options": _labels(record, "*"),
            **_blocks(record),
            "Deadline": _deadline(record),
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


def details(record: Decision, hint: bool = True) -> list[str]:
    if record.source:
        return _tracked(record)
    lines = [f"📋 Decision: {record.id} [{record.status.upper()}]", ""]
    lines += facts({"Question": record.question})
    if record.context.strip():
        lines += ["", "Context:", indented(record.context.strip("\n"), 2)]
    lines += ["", f"Options{' (choose any number)' * record.multiple}:"] if record.options else [""]
    for number, option in enumerate(record.options, 1):
        marks = " (Recommended)" * option["recommended"]
        marks += " (lets the work go ahead)" * (number in record.approve and bool(record.blocks))
        marks += " ✓ CHOSEN" * (number in record.chosen)
        lines.append(f"  {number}. {one_line(option['label'])}{marks}")
        lines += [indented(option["description"], 5), ""] if option["description"] else []
    lines += [""] if lines[-1] else []
    own_labels = record.labels[record.labels.index(f"urgency:{record.urgency}") + 1 :]
    lines += facts(
        {
            "Requested by": ", ".join(record.requestors)
            + " (claimed)" * record.requested_by_claimed,
            "Requested at": to_the_second(record.created_at),
            "Urgency": record.urgency,
            **_blocks(record),
            "Holding": work(record, "held"),
            "Released": work(record, "released"),
            "Kind": _kind(record),
            "Assigned to": ", ".join(record.assignees),
            "Deadline": _deadline(record),
            "Project": record.project,
            "Labels": ", ".join(own_labels),
            "Topic": record.topic,
            "Precedent": record.precedent,
            "Supersedes" if record.supersedes else "Proposes to reverse": record.reverses,
            "Superseded by": record.superseded_by,
        }
    )
    lines += _premises(record) + votes(record)
    ended_at = record.resolved_at or record.cancelled_at
    unusual = f" ({record.authority})" * (record.authority not in ("person", "auto"))
    ending = {
        "Chosen" if record.chosen else "Answer": record.answer,
        "Rationale": record.rationale,
        "Resolved by": record.resolved_by and record.resolved_by + unusual,
        "Reason": record.cancel_reason,
        "Cancelled by": record.cancelled_by,
        "Resolved at" if record.resolved_at else "Cancelled at": ended_at
        and to_the_second(ended_at),
    }
    lines += ["", *facts(ending)] if ended_at else []
    lines += ["", "Comments:"] * bool(record.comments)
    lines += [line for e in record.comments for line in facts({e["by"]: e["text"]}, 2)]
    if hint and record.status == "pending" and record.quorum:
        lines += ["", f'To vote: decide vote {record.id} --choice 1 --rationale "..."']
    elif hint and record.status == "pending":
        lines += ["", f'To resolve: decide resolve {record.id} --choice 1 --rationale "..."']
    elif hint and work(record, "held"):
        lines += ["", f"To let the work go ahead: decide release {record.id}"]
    return lines


def dashboard(board: shapes.DashboardJson) -> list[str]:
    from humanize import naturaltime

    def name(record: shapes.DecisionJson) -> str:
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


def work_rows(rows: list[shapes.WorkJson], title: str) -> list[str]:
    lines = [f"{title} ({len(rows):,})"]
    for row in rows:
        mark, name = "●" if row["blocked_by"] else "○", shorten(row["title"] or "", 100)
        lines += ["", f"  {mark} {row['id']} {name}".rstrip()]
        waiting = [each for each in row["blocked_by"] if each not in row["held_by"]]
        lines += facts({"Blocked by": ", ".join(waiting), "Held by": ", ".join(row["held_by"])}, 4)
        for each in row["answers"]:
            lines.append(f"    {_MARKS[each['status']]} {each['decision_id']}: {_outcome(each)}")
    return lines


def history(events: list[shapes.EventJson]) -> list[str]:
    width = max((len(event["type"]) for event in events), default=0)
    return [
        f"{to_the_second(event['at'])}  {event['type']:{width}}  {event['actor']}"
        + (f": {hanging(detail, 4)}" if (detail := event.get("detail")) else "")
        for event in events
    ]


def mailbox(rows: list[shapes.MailJson]) -> list[str]:
    lines = [f"📬 Mail ({len(rows):,})"]
    for mail in rows:
        lines += ["", f"{to_the_second(mail['at'])}  {mail['decision_id'] or ''}"]
        lines += [f"  {one_line(mail['subject'])}", indented(mail["body"], 4)]
    return lines
