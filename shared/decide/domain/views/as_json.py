"""Derives what users see from what is stored."""

from decide.domain.masking import masked
from decide.domain.model.decision import Decision, Event
from decide.domain.model.kinds import PRIORITY
from decide.domain.text import shorten
from decide.domain.times import iso
from decide.domain.views.schemas import AnswerJson, BlockJson, DecisionJson, EventJson

_TITLE_CHARS = 200


def labels(decision: Decision) -> list[str]:
    derived = ["gt:decision", f"decision:{decision.status}"]
    if answer := decision.answer:
        derived += [*(f"chosen:{number}" for number in answer.chosen), f"resolved_by:{answer.by}"]
    derived += ["decision:tracked"] * (decision.origin == "tracked")
    derived += [f"requested_by:{asker.name}" for asker in decision.requestors]
    return list(dict.fromkeys([*derived, f"urgency:{decision.urgency}", *decision.labels]))


def _for_a_title(text: str) -> str:
    # Titles are exported, and a credential that is cut short is no longer recognised.
    return shorten(masked(text) if len(text) > _TITLE_CHARS else text, _TITLE_CHARS)


def title(decision: Decision) -> str:
    question = _for_a_title(decision.question)
    if decision.origin == "tracked":
        return f"{question} [TRACKED]"
    if decision.answer_text is not None:
        return f"{question} [RESOLVED: {_for_a_title(decision.answer_text)}]"
    return f"{question} [CANCELLED]" if decision.cancellation else question


def _block_json(decision: Decision, work: str) -> BlockJson:
    error = decision.mirrors[work].error if work in decision.mirrors else None
    state = decision.blocks[work]
    return {"id": work, "state": state, "in_beads": decision.bridged(work), "error": error}


def decision_json(decision: Decision) -> DecisionJson:
    answer, cancellation, place = decision.answer, decision.cancellation, decision.place
    return {
        "id": decision.id,
        "type": "decision",
        "format": decision.format,
        "origin": decision.origin,
        "status": decision.status,
        "title": title(decision),
        "question": decision.question,
        "context": decision.context,
        "options": [
            {"label": each.label, "description": each.description, "recommended": each.recommended}
            for each in decision.options
        ],
        "multiple": decision.multiple,
        "chosen_index": decision.chosen_index,
        "chosen": list(answer.chosen) if answer else [],
        "answer": decision.answer_text,
        "free_text": answer.text if answer else None,
        "rationale": answer.rationale if answer else None,
        "urgency": decision.urgency,
        "priority": PRIORITY[decision.urgency],
        "kind": decision.kind,
        "never_auto": decision.never_auto,
        "low_risk": decision.low_risk,
        "approve": list(decision.approve),
        "meanings": list(decision.meanings),
        "approved": decision.approved,
        "wordings": [
            {"by": each.by, "question": each.question, "context": each.context}
            for each in decision.wordings
        ],
        "blockers": list(decision.blocks),
        "blocks": [_block_json(decision, work) for work in decision.blocks],
        "holds_up": decision.holds_up,
        "comments": [{"by": e.by, "at": iso(e.at), "text": e.text} for e in decision.comments],
        "labels": labels(decision),
        "requested_by": decision.requestors[0].name,
        "requested_by_claimed": decision.requestors[0].claimed,
        "requestors": list(dict.fromkeys(asker.name for asker in decision.requestors)),
        "assignees": list(decision.assignees),
        "unknown_assignees": list(decision.strangers),
        "quorum": decision.quorum,
        "votes": [
            {
                "by": each.by,
                "at": iso(each.at),
                "choice": each.choice,
                "rationale": each.rationale,
                "release": each.release,
            }
            for each in decision.votes
        ],
        "deadlocked": decision.deadlocked,
        "after": [each.id for each in decision.after],
        "predecessors": [
            {
                "id": each.id,
                "question": each.question,
                "status": each.status,
                "answer": each.answer,
                "reversed_to": each.reversed_to,
            }
            for each in decision.after
        ],
        "topic": decision.topic,
        "precedent": decision.precedent,
        "reverses": decision.reverses,
        "created_at": iso(decision.created_at),
        "resolved_by": answer.by if answer else None,
        "resolved_at": iso(answer.at) if answer else None,
        "authority": answer.authority if answer else None,
        "cancelled_by": cancellation.by if cancellation else None,
        "cancelled_at": iso(cancellation.at) if cancellation else None,
        "cancel_reason": cancellation.reason if cancellation else None,
        "project": place.project,
        "branch": place.branch,
        "commit": place.commit,
        "host": place.host,
        "deadline": iso(decision.deadline) if decision.deadline else None,
        "source": dict(decision.source) if decision.source else None,
        "supersedes": decision.supersedes,
        "superseded_by": decision.superseded_by,
        "key": decision.requestors[0].key,
        "reportable": decision.reportable,
        "revision": decision.events,
    }


def answer_json(decision: Decision) -> AnswerJson:
    answer = decision.answer
    return {
        "decision_id": decision.id,
        "status": decision.status,
        "question": decision.question,
        "answer": decision.answer_text,
        "approved": decision.approved,
        "rationale": answer.rationale if answer else None,
        "resolved_by": answer.by if answer else None,
    }


def event_json(event: Event) -> EventJson:
    return {
        "type": event.type,
        "at": iso(event.at),
        "actor": event.actor,
        "decision_id": event.decision_id,
        "format": event.format,
        "data": event.data,
    }
