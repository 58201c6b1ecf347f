"""The plain text of notices, which are the messages that people and agents get about a decision."""

from collections.abc import Sequence
from typing import Any, assert_never

from decide.domain.model import previews
from decide.domain.model.decision import Decision
from decide.domain.model.events import EventName
from decide.domain.model.parts import Premise
from decide.domain.text import hanging, indented, last_part, one_line, shorten, visible, yes_or_no
from decide.domain.times import age, iso, to_the_second
from decide.domain.views import calls

SUBJECT_CHARS = 120
_MAX_NAMES_LISTED = 20
_CALL_CHARS = 300
_REASON_CHARS = 100
_NEWS_HEADLINES: dict[EventName, str] = {
    "commented": "New comment",
    "restored": "Decision's bead restored",
    "deadlocked": "Vote deadlocked",
    "deadline_lapsed": "Decision still needed",
    "release_asked": "Release needs another person",
    "premise_reversed": "A decision that this followed was reversed",
    "mirrored": "Work could not be blocked",
}
"""The headlines of events that neither ask a question nor settle it."""


def some(items: Sequence[str]) -> str:
    """Joins the first few names with commas, and adds "and 3 more" for the rest."""
    more = len(items) - _MAX_NAMES_LISTED
    return ", ".join(items[:_MAX_NAMES_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def headline(decision: Decision, event: EventName) -> str:
    if decision.origin == "notice":
        return decision.question.removesuffix(".")
    if decision.origin == "instruction":
        return "Instruction"
    if event in _NEWS_HEADLINES:
        return _NEWS_HEADLINES[event]
    if decision.cancellation and event != "released":
        return "Decision cancelled"
    if event == "released":
        return "Work released"
    if decision.lineage.supersedes:
        return "Decision reversed"
    if decision.answer:
        automatic = decision.answer.authority == "auto"
        return "Decision resolved automatically" if automatic else "Decision resolved"
    marks = "[HIGH] " if decision.urgency == "high" else ""
    if decision.kind == "destructive":
        marks += "[DESTRUCTIVE] "
    if decision.lineage.reverses:
        return f"{marks}Reversal proposed"
    return marks + ("Reminder, decision needed" if event == "reminded" else "Decision needed")


def subject(decision: Decision, event: EventName) -> str:
    answer = f" → {shorten(decision.answer_text, 60)}" if decision.answer_text else ""
    return f"{headline(decision, event)}: {shorten(topic(decision), SUBJECT_CHARS)}{answer}"


def topic(decision: Decision) -> str:
    """What a notice is about: the question, or the session that has finished."""
    return decision.session if decision.origin == "notice" else calls.question_of(decision)


def question_lines(decision: Decision) -> list[str]:
    """The question and its options in brief, for the built-in mailbox."""
    lines = [f"Question: {hanging(decision.question, 2)}", *reversal_lines(decision)]
    if decision.action:
        lines.append(call_line(decision))
    lines += rejection_lines(decision)
    if decision.policy:
        lines.append(f"Policy: {decision.policy.name}")
    lines += premise_lines(decision)
    lines.append("Options:" if decision.input is None else calls.wanted(decision.input))
    due = to_the_second(iso(decision.timing.deadline)) if decision.timing.deadline else ""
    return [*lines, *option_lines(decision, whole=False), "", *fact_lines(decision, due)]


def option_lines(decision: Decision, *, whole: bool) -> list[str]:
    """The options, each with what it does to the work; with `whole`, their descriptions too."""
    lines = []
    for number, option in enumerate(decision.options, 1):
        line = f"  {number}. {one_line(option.label)}"
        if option.recommended:
            line += " (Proposed)" if decision.lineage.reverses else " (Recommended)"
        if effect := previews.of_option(decision, number).beside(option.label):
            line += f" ({effect})"
        lines.append(line)
        if whole and option.description:
            lines.append(indented(option.description, 5))
    return lines


def fact_lines(decision: Decision, due: str) -> list[str]:
    """Lines like `Urgency: high` for an open question. `due` is its deadline, already formatted."""
    default = decision.default_label or ""
    facts = {
        "Deadline": due and f"{due}, when {one_line(default)} is chosen automatically",
        "Attached": some([one_line(each.name) for each in decision.attachments]),
        "Requested by": some([asker.name for asker in decision.requestors]),
        "Session": decision.session,
        "Project": one_line(decision.place.project or ""),
        "Folder": decision.action and visible(one_line(decision.place.folder or "")),
        "Urgency": decision.urgency,
        "Kind": decision.kind if decision.kind != "configuration" else "",
        "Treated as destructive": decision.never_auto and f"it mentions {decision.never_auto}",
        "Assigned to": some(decision.assignment.assignees),
        "Not to be approved by": some(decision.not_by),
        "Votes needed": str(decision.quorum or ""),
        "Would reverse": decision.lineage.reverses,
        "Blocking": some([e for e in decision.held_back if decision.bridged(e) != "owed"]),
        "To be blocked in Beads": some(
            [e for e in decision.held_back if decision.bridged(e) == "owed"]
        ),
    }
    return [f"{name}: {value}" for name, value in facts.items() if value]


def reversal_lines(decision: Decision) -> list[str]:
    """For a proposed reversal: the answer that stands, who wants to change it, and why."""
    if not decision.lineage.reverses:
        return []
    proposer = decision.requestors[0].name
    lines = []
    if standing := decision.lineage.standing_answer:
        text = hanging(decision.text_of(standing), 2)
        lines.append(f"The answer that stands: {text} (by {standing.by})")
        if standing.args is not None and not decision.edit:
            changes = "\n".join(edits(decision, standing.args))
            lines.append(f"That answer edited the call below: {hanging(changes, 2)}")
    wish = "it"
    if decision.recommended:
        wish = f"it to {one_line(decision.option_labels[decision.recommended - 1])}"
    lines.append(f"{proposer} wants to change {wish}.")
    # A proposer who may vote gives the reason with their vote, and any other in a comment.
    reasons = [each.rationale for each in decision.voting.votes if each.by == proposer]
    reasons += [each.text for each in decision.comments[:1] if each.by == proposer]
    return lines + [f"Why: {hanging(each, 2)}" for each in reasons[:1] if each]


def call_line(decision: Decision) -> str:
    return f"Call: {calls.of_decision(decision).title(_CALL_CHARS)}"


def rejection_lines(decision: Decision) -> list[str]:
    """A line for each earlier rejection of the same call."""
    return [
        f"Rejected {age(decision.created_at - each.at)} earlier by {each.by}"
        + (f": {shorten(each.rationale, _REASON_CHARS)}" if each.rationale else "")
        for each in decision.rejections
    ]


def premise_lines(decision: Decision) -> list[str]:
    """A line for each earlier decision that this one was asked `--after`, with its answer."""
    return [f"After {each.id}: {hanging(_describe_premise(each), 2)}" for each in decision.after]


def _describe_premise(premise: Premise) -> str:
    line = f"{premise.question} → {premise.answer or f'({premise.status})'}"
    return f"{line} (since reversed to: {premise.reversed_to})" if premise.reversed_to else line


def edits(decision: Decision, args: dict[str, Any] | None) -> list[str]:
    """What these edited arguments change in the decision's action."""
    return calls.change_lines(decision.action.args, args) if decision.action else []


def ending_lines(decision: Decision, work: Sequence[str], caption: str) -> list[str]:
    """Describes the answer or cancellation, and lists the freed `work` under `caption`."""
    answer = decision.answer
    cancellation = decision.cancellation
    by_deadline = answer and answer.authority == "auto" and decision.timing.deadline
    facts = {
        "Answer": decision.answer_text,
        "Edited before it was approved": "\n".join(
            edits(decision, answer.args if answer else None)
        ),
        "Rationale": answer and answer.rationale,
        "Approved": yes_or_no(decision.approved),
        "The agent is to stop": answer and answer.stop and "yes",
        "Resolved by": ", ".join(decision.decided_by),
        "Why": by_deadline and "its deadline passed",
        "Covering for": answer and not decision.quorum and answer.on_behalf_of,
        "Precedent": decision.precedent,
        "By rule": answer and ", ".join(answer.rules),
        "Policy": decision.policy and decision.policy.name,
        "Made the rule": ", ".join(decision.made_rules),
        "Reverses": decision.lineage.supersedes,
        "Since reversed by": decision.lineage.superseded_by,
        "Cancelled by": cancellation and cancellation.by,
        "Reason": cancellation and cancellation.reason,
        caption: some(work),
        "Held until a person releases it": some(decision.work("held")),
    }
    return [f"{name}: {hanging(str(value), 2)}" for name, value in facts.items() if value]


def aside_lines(decision: Decision, event: EventName, number: int) -> list[str]:
    """The text for an event that neither asks a question nor settles it. Other events have none."""
    match event:
        case "commented":
            comment = decision.comment_of(number)
            reply = f'To reply: decide comment {decision.id} "..."'
            return [f"{comment.by}: {hanging(comment.text, 2)}", "", reply] if comment else []
        case "premise_reversed" if decision.is_open:
            return [
                *premise_lines(decision),
                "Read the question again. Any votes must be cast again.",
            ]
        case "premise_reversed":
            return premise_lines(decision)
        case "deadlocked":
            return [
                "The quorum can no longer be reached.",
                *(f"{e.by}: {shorten(decision.vote_text(e), 200)}" for e in decision.voting.votes),
                "Change a vote, or as an admin: "
                f"decide resolve {decision.id} --break-tie --choice N",
            ]
        case "deadline_lapsed":
            why = decision.why_deadline_was_lifted
            return [f"Its deadline is lifted, and it waits for a person: {why}."]
        case "release_asked":
            asked = f"{some(decision.releasers)} asked to release {some(decision.work('held'))}."
            return [asked, f"To agree: decide release {decision.id}"]
        case "restored":
            return [
                "Its bead was closed or deleted in bd. That is not an answer, so it was put back.",
                f"To settle it: decide show {decision.id}",
            ]
        case "mirrored":
            return [
                f"{work}: {each.error}"
                for work, each in decision.in_beads.mirrors.items()
                if each.error
            ]
        case "announced":
            facts = {"Agent": decision.requestors[0].name, "Task": shorten(decision.task, 300)}
            facts["It said"] = hanging(last_part(decision.last_words, 1500), 2)
            return [f"{name}: {value}" for name, value in facts.items() if value]
        case "instructed":
            return [f"{decision.ended_by}: {hanging(decision.answer_text or '', 2)}"]
        case "requested" | "joined" | "opened" | "assigned" | "reminded":
            return []  # The notice is the question.
        case "resolved" | "cancelled" | "released":
            return []  # The notice is the ending.
        case "voted" | "reversal_proposed" | "superseded" | "redacted" | "delivered":
            return []  # Nobody is told.
        case "tracked" | "marked" | "unlinked" | "vote_lapsed" | "work_moved" | "used" | "outcome":
            return []
        case _:
            assert_never(event)


def how_to_answer(decision: Decision) -> str:
    flag = "--choice N" if decision.input is None else "--answer VALUE"
    return f"decide {'vote' if decision.quorum else 'resolve'} {decision.id} {flag}"
