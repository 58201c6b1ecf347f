"""What a notice says, in plain text."""

from collections.abc import Sequence
from typing import Any, assert_never

from decide.domain.model import gates
from decide.domain.model.decision import Decision
from decide.domain.model.events import EventName
from decide.domain.model.parts import Premise
from decide.domain.text import hanging, indented, one_line, shorten, yes_or_no
from decide.domain.times import iso, to_the_second
from decide.domain.views import calls

SUBJECT_CHARS = 120
_WORK_NAMED = 20
_CALL_CHARS = 300
_ASIDES: dict[EventName, str] = {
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
    """The first few names, and how many more there are."""
    more = len(items) - _WORK_NAMED
    return ", ".join(items[:_WORK_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def headline(decision: Decision, event: EventName) -> str:
    if event in _ASIDES:
        return _ASIDES[event]
    if decision.cancellation and event != "released":
        return "Decision cancelled"
    if event == "released":
        return "Work released"
    if decision.supersedes:
        return "Decision reversed"
    if decision.answer:
        automatic = decision.answer.authority == "auto"
        return "Decision resolved automatically" if automatic else "Decision resolved"
    marks = "[HIGH] " if decision.urgency == "high" else ""
    if decision.kind == "destructive":
        marks += "[DESTRUCTIVE] "
    return marks + ("Reminder, decision needed" if event == "reminded" else "Decision needed")


def subject(decision: Decision, event: EventName) -> str:
    answer = f" → {shorten(decision.answer_text, 60)}" if decision.answer_text else ""
    return f"{headline(decision, event)}: {shorten(decision.question, SUBJECT_CHARS)}{answer}"


def question_lines(decision: Decision, *, whole: bool) -> list[str]:
    """The question and its options; with `whole`, the context and descriptions too."""
    lines = [f"Question: {hanging(decision.question, 2)}"]
    if action := decision.action:
        lines += (
            calls.lines(action.tool, action.args, action.args_schema)
            if whole
            else [_call(action.tool, action.args)]
        )
    if whole and decision.context.strip():
        lines += ["", "Context:", indented(decision.context.strip("\n"), 2), ""]
    for wording in decision.wordings if whole else ():
        lines.append(f"Also asked by {wording.by}: {hanging(wording.question, 2)}")
        lines += [indented(wording.context, 2)] if wording.context else []
    lines += _premises(decision)
    lines.append("Options:" if decision.input is None else calls.wanted(decision.input))
    for number, option in enumerate(decision.options, 1):
        line = f"  {number}. {one_line(option.label)}"
        if option.recommended:
            line += " (Recommended)"
        if effect := gates.consequence(decision.meaning(number), bool(decision.blocks)):
            line += f" ({effect})"
        lines.append(line)
        if whole and option.description:
            lines.append(indented(option.description, 5))
    facts = {
        "Requested by": some([asker.name for asker in decision.requestors]),
        "Session": decision.session,
        "Project": one_line(decision.place.project or ""),
        "Urgency": decision.urgency,
        "Kind": decision.kind if decision.kind != "configuration" else "",
        "Assigned to": some(decision.assignees),
        "Not to be approved by": some(decision.not_by),
        "Votes needed": str(decision.quorum or ""),
        "Would reverse": decision.reverses,
        "Blocking": some([e for e in decision.held_back if decision.bridged(e) != "owed"]),
        "To be blocked in Beads": some(
            [e for e in decision.held_back if decision.bridged(e) == "owed"]
        ),
        "Deadline": deadline_text(decision),
    }
    return [*lines, "", *(f"{name}: {value}" for name, value in facts.items() if value)]


def _call(tool: str, args: dict[str, Any]) -> str:
    return f"Call: {calls.summary(tool, args, _CALL_CHARS)}"


def _premises(decision: Decision) -> list[str]:
    return [f"After {each.id}: {_premise(each)}" for each in decision.after]


def _premise(premise: Premise) -> str:
    line = f"{premise.question} → {premise.answer or f'({premise.status})'}"
    return f"{line} (since reversed to: {premise.reversed_to})" if premise.reversed_to else line


def deadline_text(decision: Decision) -> str:
    if not decision.deadline or not decision.recommended:
        return ""
    default = one_line(decision.option_labels[decision.recommended - 1])
    return f"{to_the_second(iso(decision.deadline))}, when {default} is chosen automatically"


def edits(decision: Decision, args: dict[str, Any] | None) -> list[str]:
    """What these edited arguments change in the decision's action."""
    return calls.change_lines(decision.action.args, args) if decision.action else []


def ending_lines(decision: Decision, work: Sequence[str], caption: str) -> list[str]:
    answer, cancellation = decision.answer, decision.cancellation
    facts = {
        "Question": decision.question,
        "Answer": decision.answer_text,
        "Edited before it was approved": "\n".join(
            edits(decision, answer.args if answer else None)
        ),
        "Rationale": answer and answer.rationale,
        "Approved": yes_or_no(decision.approved),
        "Resolved by": ", ".join(decision.decided_by),
        "Covering for": answer and not decision.quorum and answer.on_behalf_of,
        "Precedent": decision.precedent,
        "By rule": answer and ", ".join(answer.rules),
        "Reverses": decision.supersedes,
        "Since reversed by": decision.superseded_by,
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
            return [*_premises(decision), "Read the question again. Any votes must be cast again."]
        case "premise_reversed":
            return _premises(decision)
        case "deadlocked":
            return [
                "The quorum can no longer be reached.",
                *(f"{e.by}: {shorten(decision.vote_text(e), 200)}" for e in decision.votes),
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
                f"{work}: {each.error}" for work, each in decision.mirrors.items() if each.error
            ]
        case "requested" | "joined" | "opened" | "assigned" | "reminded":
            return []  # The notice is the question.
        case "resolved" | "cancelled" | "released":
            return []  # The notice is the ending.
        case "voted" | "reversal_proposed" | "superseded" | "redacted":
            return []  # Nobody is told.
        case "tracked" | "marked" | "unlinked" | "vote_lapsed":
            return []
        case _:
            assert_never(event)


def how_to_answer(decision: Decision) -> str:
    flag = "--choice N" if decision.input is None else "--answer VALUE"
    return f"decide {'vote' if decision.quorum else 'resolve'} {decision.id} {flag}"
