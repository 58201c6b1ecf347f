"""How one decision is printed. Users' words are one line, or indented under a caption."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from decide.client import Decision
from decide.domain.model import gates
from decide.domain.text import hanging, indented, one_line, shorten
from decide.domain.times import age, epoch, to_the_second

if TYPE_CHECKING:
    from decide.domain.views import schemas


def since(stamp: str) -> str:
    return age(time.time() - epoch(stamp))


def work(record: Mapping[str, Any], state: str) -> str:
    return ", ".join(block["id"] for block in record["blocks"] if block["state"] == state)


def blocks(record: Decision) -> dict[str, str]:
    """Only what is really blocked stands under "Blocking"."""
    found = [each for each in record.blocks if each["state"] == "blocking"]
    return {
        "Blocking": ", ".join(e["id"] for e in found if e["in_beads"] in (None, "confirmed")),
        "Block still owed in Beads": ", ".join(e["id"] for e in found if e["in_beads"] == "owed"),
        "Failed to block": ", ".join(f"{e['id']} ({e['error']})" for e in found if e["error"]),
    }


def facts(named: Mapping[str, Any], margin: int = 0) -> list[str]:
    given = {name: str(value) for name, value in named.items() if value}
    return [f"{' ' * margin}{name}: {hanging(text, margin + 2)}" for name, text in given.items()]


def option_labels(record: Decision, star: str = "") -> str:
    return ", ".join(one_line(e["label"]) + star * e["recommended"] for e in record.options)


def _kind(record: Decision) -> str:
    if record.never_auto:
        return f"destructive (it mentions {record.never_auto}, so only a person may answer)"
    kind = record.kind + " (low risk)" * record.low_risk
    return "" if kind == "configuration" else kind


def deadline(record: Decision) -> str:
    if not record.deadline or record.status != "pending":
        return ""
    default = next(each["label"] for each in record.options if each["recommended"])
    return f"{to_the_second(record.deadline)} (then: {one_line(default)})"


def source(record: Decision) -> str:
    return f"{one_line(record.source['name'])}, message {record.source['message_index']}"


def _tracked(record: Decision) -> list[str]:
    named = {
        "Decision": record.question,
        "Rationale": record.rationale,
        "Tracked from": source(record),
        "Quote": record.source["quote"],
        "Saved by": f"{record.requested_by} at {to_the_second(record.created_at)}",
        "Project": record.project,
        "Supersedes": record.supersedes,
        "Superseded by": record.superseded_by,
    }
    state = {"resolved": "current", "cancelled": "not a decision"}.get(record.status, record.status)
    return [f"📋 Tracked decision: {record.id} [{state.upper()}]", "", *facts(named)]


def outcome(row: Mapping[str, Any]) -> str:
    answer = row["answer"] or f"({row['status']})"
    line = f"{shorten(row['question'], 100)} → {shorten(answer, 100)}"
    if row.get("reversed_to"):
        line += f" (since reversed to: {shorten(row['reversed_to'], 100)})"
    return line


def effect(record: Decision, number: int, release: bool | None = None) -> str:
    """What choosing an option does, given --release or --hold."""
    meaning = record.meanings[number - 1] if record.meanings else None
    if release is False:
        meaning = "refuses"
    elif release and meaning and not record.approve:
        meaning = "approves"
    return gates.consequence(meaning, bool(record.blocks))


def how_to_overrule(record: Decision, release: bool | None) -> list[str]:
    if record.approve or release is not None or not record.blocks:
        return []
    return ["To change what an option does to the work, run this with --release or --hold."]


def _premises(record: Decision, margin: int = 0) -> list[str]:
    return facts({f"After {each['id']}": outcome(each) for each in record.predecessors}, margin)


def votes(record: Decision) -> list[str]:
    if not record.quorum:
        return []
    cast = {
        each["by"]: one_line(record.options[each["choice"] - 1]["label"])
        + {True: ", and release the work", False: ", but hold the work", None: ""}[each["release"]]
        + (f" ({each['rationale']})" if each["rationale"] else "")
        for each in record.votes
    }
    lines = [f"Votes ({record.quorum} for one option settle it):"]
    lines += facts(dict.fromkeys(record.assignees, "(not yet)") | cast, 2)
    stuck = "⚠ The quorum can no longer be reached. An admin may: decide resolve --break-tie"
    return lines + [stuck] * (record.deadlocked and record.status == "pending")


def chain(rows: list[schemas.AnswerJson]) -> list[str]:
    links = [f"{shorten(each['answer'] or '', 60)} ({each['decision_id']})" for each in rows]
    return ["", f"Chain: {' → '.join(links)}"]


def impact(record: Decision, found: schemas.ImpactJson) -> list[str]:
    later = {each["decision_id"]: outcome(each) for each in found["decisions"]}
    named = {"Work": ", ".join(found["work"]), "Agents": ", ".join(found["agents"]), **later}
    return [f"Relied on {record.id} ({outcome(record)}):", *(facts(named, 2) or ["  nothing"])]


def requested(record: Decision) -> list[str]:
    named = {
        "Question": record.question,
        "Options": option_labels(record),
        **blocks(record),
        "Kind": _kind(record),
        "Assigned to": ", ".join(record.assignees),
        "Votes needed": record.quorum,
        "Deadline": deadline(record),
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
    # A reversal takes over work that was released long before.
    if not record.supersedes and (waiting := [e for e in released if e not in freed + never]):
        lines.append(f"→ Still blocked by another decision: {', '.join(waiting)}")
    return lines + held(record)


def held(record: Decision) -> list[str]:
    if not (ids := work(record, "held")):
        return ["→ Not approved"] if record.approved is False and not record.blocks else []
    return [f"→ Still held: {ids}. A person can let it go ahead: decide release {record.id}"]


def notices(report: schemas.DeliveriesJson | None) -> list[str]:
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


def details(record: Decision, hint: bool = True, release: bool | None = None) -> list[str]:
    if record.source:
        return _tracked(record)
    lines = [f"📋 Decision: {record.id} [{record.status.upper()}]", ""]
    lines += facts({"Question": record.question})
    if record.context.strip():
        lines += ["", "Context:", indented(record.context.strip("\n"), 2)]
    for wording in record.wordings:
        lines += ["", *facts({f"Also asked by {wording['by']}": wording["question"]})]
        lines += [indented(wording["context"], 2)] if wording["context"] else []
    lines += ["", f"Options{' (choose any number)' * record.multiple}:"] if record.options else [""]
    for number, option in enumerate(record.options, 1):
        marks = " (Recommended)" * option["recommended"]
        if record.meanings:
            marks += f" ({effect(record, number, release)})"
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
            **blocks(record),
            "Holding": work(record, "held"),
            "Released": work(record, "released"),
            "Kind": _kind(record),
            "Assigned to": ", ".join(record.assignees),
            "Deadline": deadline(record),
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
        "Approved": {True: "yes", False: "no", None: ""}[record.approved],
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
