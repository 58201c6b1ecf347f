"""Formats one decision as lines for the terminal.

Text that users wrote is put on one line or indented, so it cannot pass for decide's own output.
Work means the tasks that a decision blocks: an answer releases them, and a "no" keeps them held.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from decide.cli.terminal import at_terminal
from decide.client import Decision
from decide.client.identity import agent_mark
from decide.domain.model import names
from decide.domain.model.kinds import GATE_KINDS
from decide.domain.model.names import OWNER
from decide.domain.text import hanging, indented, one_line, shorten, yes_or_no
from decide.domain.times import age, epoch, to_the_second
from decide.domain.views import calls, policies, standing_rules
from decide.domain.views.record import preview_from_json

if TYPE_CHECKING:
    from decide.domain.views import record_parts, schemas


def age_since(stamp: str) -> str:
    return age(time.time() - epoch(stamp))


def work_ids(record: Decision, state: str) -> str:
    """The IDs of the decision's work that is blocking, held or released."""
    return ", ".join(block["id"] for block in record.blocks if block["state"] == state)


def blocking_fields(record: Decision) -> dict[str, str]:
    """The blocked tasks by caption. Blocks that are queued or failed in Beads are separate."""
    blocking = [each for each in record.blocks if each["state"] == "blocking"]
    return {
        "Blocking": ", ".join(e["id"] for e in blocking if e["in_beads"] in (None, "confirmed")),
        "Block still owed in Beads": ", ".join(
            e["id"] for e in blocking if e["in_beads"] == "owed"
        ),
        "Failed to block": ", ".join(f"{e['id']} ({e['error']})" for e in blocking if e["error"]),
    }


def format_fields(named: Mapping[str, Any], margin: int = 0) -> list[str]:
    """A `Name: value` line for each value that is not empty."""
    given = {name: str(value) for name, value in named.items() if value}
    return [f"{' ' * margin}{name}: {hanging(text, margin + 2)}" for name, text in given.items()]


def option_labels(record: Decision, star: str = "") -> str:
    """The labels on one line, with `star` after the recommended one."""
    labels = (one_line(e["label"]) + (star if e["recommended"] else "") for e in record.options)
    return ", ".join(labels)


def _describe_kind(record: Decision) -> str:
    if record.never_auto:
        return f"destructive (it mentions {record.never_auto}, so only a person may answer)"
    if record.low_risk:
        return f"{record.kind} (low risk)"
    return "" if record.kind == "configuration" else record.kind


def describe_deadline(record: Decision) -> str:
    if not record.deadline or record.status != "pending":
        return ""
    return f"{to_the_second(record.deadline)} (then: {one_line(record.default or '')})"


def describe_source(origin: record_parts.SourceJson) -> str:
    return f"{one_line(origin['name'])}, message {origin['message_index']}"


def _tracked_details(record: Decision, origin: record_parts.SourceJson) -> list[str]:
    """Formats a decision that was found in a transcript, and not asked as a question."""
    named = {
        "Decision": record.question,
        "Rationale": record.rationale,
        "Tracked from": describe_source(origin),
        "Quote": origin["quote"],
        "Found as": origin["found_as"],
        "Marked by": origin["marked_by"],
        "Saved by": f"{record.requested_by} at {to_the_second(record.created_at)}",
        "Project": record.project,
        "Supersedes": record.supersedes,
        "Superseded by": record.superseded_by,
    }
    stands = "current" if origin["certain"] else "possibly decided"
    ended = "not a decision" if origin["marked_by"] else "taken back"
    state = {"resolved": stands, "cancelled": ended}.get(record.status, record.status)
    return [f"📋 Tracked decision: {record.id} [{state.upper()}]", "", *format_fields(named)]


def describe_outcome(row: Mapping[str, Any]) -> str:
    answer = row["answer"] or f"({row['status']})"
    line = f"{shorten(row['question'], 100)} → {shorten(answer, 100)}"
    if row.get("args") is not None:
        line += f" {calls.summary('', row['args'], 300)}"
    if row.get("reversed_to"):
        line += f" (since reversed to: {shorten(row['reversed_to'], 100)})"
    return line


def describe_effect(record: Decision, number: int, release: bool | None = None) -> str:
    """What choosing an option does, given --release or --hold."""
    return preview_from_json(record.previews["options"][number - 1]).given(release).in_words


def how_to_overrule(record: Decision, release: bool | None) -> list[str]:
    if record.approve or release is not None or not record.blocks:
        return []
    return ["To change what an option does to the work, run this with --release or --hold."]


def _predecessor_lines(record: Decision, margin: int = 0) -> list[str]:
    return format_fields(
        {f"After {each['id']}": describe_outcome(each) for each in record.predecessors}, margin
    )


def votes(record: Decision) -> list[str]:
    if not record.quorum:
        return []
    cast = {
        each["on_behalf_of"] or each["by"]: calls.of_vote(record, each)
        + (f", by {each['by']} as their cover" if each["on_behalf_of"] else "")
        + {True: ", and release the work", False: ", but hold the work", None: ""}[each["release"]]
        + (f" ({each['rationale']})" if each["rationale"] else "")
        for each in record.votes
    }
    lines = [f"Votes ({record.quorum} for one answer settle it):"]
    lines += format_fields(dict.fromkeys(record.assignees, "(not yet)") | cast, 2)
    if record.deadlocked and record.status == "pending":
        lines.append(
            "⚠ The quorum can no longer be reached. An admin may: decide resolve --break-tie"
        )
    return lines


def voted(record: Decision) -> list[str]:
    """What a voter is told. It repeats a call that someone else's edit has changed."""
    edited = {f"As {record.edit['by']} edited it": describe_call(record)} if record.edit else {}
    return [f"✓ Voted on {record.id}", *format_fields(edited), *votes(record)]


def chain(rows: list[schemas.AnswerJson]) -> list[str]:
    links = [f"{shorten(each['answer'] or '', 60)} ({each['decision_id']})" for each in rows]
    return ["", f"Chain: {' → '.join(links)}"]


def impact(record: Decision, affected: schemas.ImpactJson) -> list[str]:
    later = {each["decision_id"]: describe_outcome(each) for each in affected["decisions"]}
    named = {"Work": ", ".join(affected["work"]), "Agents": ", ".join(affected["agents"]), **later}
    named["Rules"] = ", ".join(affected["rules"])
    further = {"Work": ", ".join(affected["further_work"])}
    further |= {e["decision_id"]: describe_outcome(e) for e in affected["further_decisions"]}
    lines = [f"Relied on {record.id} ({describe_outcome(record)}):"]
    lines += format_fields(named, 2) or ["  nothing"]
    if further_lines := format_fields(further, 2):
        lines += ["Built on those, and left as it is by a reversal:", *further_lines]
    return lines


def describe_call(record: Decision) -> str | None:
    """The record's action on one line, as it was asked."""
    return calls.of_record(record).title(200) if record.action else None


def describe_session(record: Decision) -> str:
    return names.session(record.session, record.session_name, record.branch, record.task)


def describe_resolver(record: Decision) -> str | None:
    if record.authority == "policy":
        return f"the policy “{record.policy}”"
    if record.rejections and record.authority == "precedent":
        return "auto, since this call was rejected twice just before"
    if record.rule:
        return f"{record.rule} of {record.resolved_by}"
    for_whom = f" for {record.on_behalf_of}" if record.on_behalf_of else ""
    return ", ".join(record.decided_by) + for_whom or None


def edit_lines(record: Decision, margin: int = 0) -> list[str]:
    """What the person changed in an action before they approved it."""
    return format_fields(
        {"Edited, so run it with the record's args": calls.edit_in(record)}, margin
    )


def requested(record: Decision) -> list[str]:
    named = {
        "Question": record.question,
        "Call": describe_call(record),
        "Options": option_labels(record),
        **blocking_fields(record),
        "Kind": _describe_kind(record),
        "Policy": record.policy,
        "Assigned to": ", ".join(record.assignees),
        "Not by": ", ".join(record.not_by),
        "Votes needed": record.quorum,
        "Deadline": describe_deadline(record),
    }
    return [
        f"📋 Decision requested: {record.id}",
        *format_fields(named, 3),
        *_predecessor_lines(record, 3),
    ]


def settled(record: Decision) -> list[str]:
    if record.status == "cancelled":
        return [f"✗ Cancelled {record.id}", *format_fields({"Reason": record.cancel_reason}, 2)]
    if handed_on := policies.handed_on(record):
        return [f"→ {record.id}: {handed_on}"]
    is_in_advance = record.authority in ("rule", "policy")
    headline = f"✓ Resolved {record.id}: {hanging(record.answer or '', 4)}"
    why = {"Rationale": record.rationale, "By": is_in_advance and describe_resolver(record)}
    return [headline, *edit_lines(record, 2), *format_fields(why, 2)]


def result(answered: schemas.ResultJson) -> list[str]:
    """What became of one question of a batch."""
    record = answered["decision"]
    if answered["error"] or not record:
        return [f"✗ {one_line(answered['id'])}: {one_line(answered['error'] or '')}"]
    if record.status == "pending" and record.votes:
        return [f"✓ Voted on {record.id}. It takes {record.quorum} votes for one option."]
    return [settled(record)[0], *(f"  {line}" for line in consequences(record))]


def consequences(record: Decision) -> list[str]:
    """What a command did to the work. Work that another decision blocks is not "unblocked"."""
    failed_to_block = [block["id"] for block in record.blocks if block["in_beads"] == "failed"]
    freed = [each for each in record.unblocked if each not in failed_to_block]
    lines = [f"→ Unblocked: {', '.join(freed)}"] if freed else []
    released = [block["id"] for block in record.blocks if block["state"] == "released"]
    # A reversal takes over work that was released long before.
    if not record.supersedes and (
        waiting := [e for e in released if e not in freed + failed_to_block]
    ):
        lines.append(f"→ Still blocked by another decision: {', '.join(waiting)}")
    return lines + held_lines(record)


def held_lines(record: Decision) -> list[str]:
    if ids := work_ids(record, "held"):
        how = f": decide release {record.id}" if _may_show_how_to_answer(record) else "."
        return [f"→ Still held: {ids}. A person can let it go ahead{how}"]
    if record.approved is False and not record.blocks:
        return ["→ Not approved, and the agent is to stop" if record.stop else "→ Not approved"]
    return []


def notices(report: schemas.DeliveriesJson | None) -> list[str]:
    if not report or not report["planned"]:
        return ["→ Mail is queued; no notifier has sent it yet (see `decide status`)"]
    lines = []
    for each in sorted(report["deliveries"], key=lambda row: row["channel"] != "mail"):
        if each["to"] in report["unreached"] and each["to"] != OWNER:
            if each["channel"] == "mail":
                lines.append(f"→ Only in the inbox of {each['to']}: no notice goes out to them")
        elif each["channel"] == "mail":
            name = f"{OWNER} (overseer)" if each["to"] == OWNER else each["to"]
            lines.append(f"→ Mailed {name}")
        elif each["channel"] != "log" and each["state"] != "skipped":
            channel = "Gas Town mail" if each["channel"] == "gt" else each["channel"]
            verb = "Sent" if each["state"] == "sent" else "Queued"
            lines.append(f"→ {verb} {channel} for {each['to']}")
    return lines


def details(record: Decision, hint: bool = True, release: bool | None = None) -> list[str]:
    """The whole decision, as `decide show` prints it. `hint` adds the command to run next."""
    if record.source:
        return _tracked_details(record, record.source)
    lines = [f"📋 Decision: {record.id} [{record.status.upper()}]", ""]
    lines += format_fields(
        {"Question": record.question, "Task": record.task, "The agent says": record.last_words}
    )
    for rejection in record.rejections:
        reason = f": {shorten(rejection['rationale'], 200)}" if rejection["rationale"] else ""
        lines.append(f"Rejected {age_since(rejection['at'])} ago by {rejection['by']}{reason}")
    if record.action:
        lines += [
            "",
            *calls.of_record(record).lines(),
            *format_fields(policies.call_facts(record)),
        ]
        lines += standing_rules.offer_lines(record.offers)
    if (context := record.context.removeprefix(record.last_words)).strip():
        lines += ["", "Context:", indented(context.strip("\n"), 2)]
    for file in record.attachments:
        lines.append(f"Attached: {one_line(file['name'])} ({file['size']:,} bytes) {file['url']}")
    for wording in record.wordings:
        lines += ["", *format_fields({f"Also asked by {wording['by']}": wording["question"]})]
        if wording["context"]:
            lines.append(indented(wording["context"], 2))
    lines += ["", *_option_lines(record, release)]
    if lines[-1]:
        lines.append("")
    lines += _metadata_lines(record) + _predecessor_lines(record) + votes(record)
    if ending := _settlement_lines(record):
        lines += ["", *ending]
    if record.comments:
        lines += ["", "Comments:"]
    for comment in record.comments:
        lines += format_fields({comment["by"]: comment["text"]}, 2)
    if hint and (command := _next_command(record)):
        lines += ["", command]
    return lines


def _option_lines(record: Decision, release: bool | None) -> list[str]:
    if record.input is not None:
        return [calls.wanted(record.input)]
    if not record.options:
        return []
    lines = ["Options (choose any number):" if record.multiple else "Options:"]
    for number, option in enumerate(record.options, 1):
        line = f"  {number}. {one_line(option['label'])}"
        if option["recommended"]:
            line += " (Recommended)"
        preview = preview_from_json(record.previews["options"][number - 1]).given(release)
        if record.meanings and (effect := preview.beside(option["label"])):
            line += f" ({effect})"
        if number in record.chosen:
            line += " ✓ CHOSEN"
        lines.append(line)
        if option["description"]:
            lines += [indented(option["description"], 5), ""]
    return lines


def _metadata_lines(record: Decision) -> list[str]:
    askers = ", ".join(record.requestors)
    # The service's own labels come first, and end with the urgency.
    own_labels = record.labels[record.labels.index(f"urgency:{record.urgency}") + 1 :]
    return format_fields(
        {
            "Requested by": f"{askers} (claimed)" if record.requested_by_claimed else askers,
            "Session": describe_session(record),
            "Folder": record.folder,
            "Requested at": to_the_second(record.created_at),
            "Urgency": record.urgency,
            **blocking_fields(record),
            "Holding": work_ids(record, "held"),
            "Released": work_ids(record, "released"),
            "Kind": _describe_kind(record),
            "Assigned to": ", ".join(record.assignees),
            "Not by": ", ".join(record.not_by),
            "Deadline": describe_deadline(record),
            "Callback": record.callback,
            "Project": record.project,
            "Labels": ", ".join(own_labels),
            "Topic": record.topic,
            "Precedent": record.precedent,
            "Supersedes" if record.supersedes else "Proposes to reverse": record.reverses,
            "Superseded by": record.superseded_by,
        }
    )


def _settlement_lines(record: Decision) -> list[str]:
    """How the decision was answered or cancelled. Empty while it is pending."""
    ended_at = record.resolved_at or record.cancelled_at
    if not ended_at:
        return []
    resolved_by = describe_resolver(record)
    if (
        resolved_by
        and record.authority not in ("person", "auto", "rule", "policy")
        and not record.rejections
    ):
        resolved_by += f" ({record.authority})"
    return format_fields(
        {
            "Chosen" if record.chosen else "Answer": record.answer,
            "Edited": calls.edit_in(record),
            "Rationale": record.rationale,
            "Approved": yes_or_no(record.approved),
            "The agent is to stop": record.stop and "yes",
            "Resolved by": resolved_by,
            "Valid until": not record.used_at
            and record.valid_until
            and to_the_second(record.valid_until),
            "Run": policies.run_of(record),
            "Made rule": ", ".join(record.made_rules),
            "Reason": record.cancel_reason,
            "Cancelled by": record.cancelled_by,
            "Resolved at" if record.resolved_at else "Cancelled at": to_the_second(ended_at),
        }
    )


def _may_show_how_to_answer(record: Decision) -> bool:
    """Only a person at a terminal is shown the command that approves a call or a confirmation."""
    return record.kind not in GATE_KINDS or (at_terminal() and not agent_mark())


def _next_command(record: Decision) -> str | None:
    if not _may_show_how_to_answer(record):
        return None
    given = "--choice 1" if record.input is None else "--answer VALUE"
    if record.status == "pending" and record.quorum:
        return f'To vote: decide vote {record.id} {given} --rationale "..."'
    if record.status == "pending":
        resolving = f'To resolve: decide resolve {record.id} {given} --rationale "..."'
        if not record.offers:
            return resolving
        accepting = f"decide resolve {record.id} --choice {record.approve[0]} --offer all"
        return f"{resolving}\nTo approve it and make those rules: {accepting}"
    if work_ids(record, "held"):
        return f"To let the work go ahead: decide release {record.id}"
    return None
