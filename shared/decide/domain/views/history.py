"""A decision's timeline: its events and deliveries, each with a line that says what happened."""

from collections.abc import Iterable

from decide.domain.model.decision import Decision, Event
from decide.domain.model.deliveries import Delivery
from decide.domain.rules import deadlines
from decide.domain.text import auto_line
from decide.domain.times import iso
from decide.domain.views import as_json
from decide.domain.views.schemas import EventJson

_LISTS = ("unblocked", "held", "confirmed", "failed", "to")
_NOTES = {
    "quorum": "the quorum was reached",
    "tie_broken": "an admin broke the tie",
    "deadlocked": "the quorum can no longer be reached",
    "deadline_lifted": "this request did not accept the default, so the deadline is lifted",
    "release_asked": "it takes a quorum to release the work",
}
_DELIVERY_EVENTS = {
    "sent": "notified",
    "owed": "notice_owed",
    "failed": "notice_failed",
    "skipped": "notice_skipped",
}


def timeline(
    decision: Decision, events: Iterable[Event], deliveries: Iterable[Delivery]
) -> list[EventJson]:
    rows: list[EventJson] = [
        {**as_json.event_json(event), "detail": _detail(decision, event)} for event in events
    ]
    rows += map(_delivery_row, deliveries)
    return sorted(rows, key=lambda row: row["at"])


def _detail(decision: Decision, event: Event) -> str:
    data, parts = event.data, list[str | None]()
    if event.type == "requested":
        parts.append(decision.question)
        if data.get("claimed"):
            parts.append("sent on the requests stream, where the sender's name is a claim")
        if decision.never_auto:
            parts.append(f"stored as destructive: it mentions {decision.never_auto}")
    elif event.type == "resolved" and decision.answer:
        text = decision.answer_text or ""
        automatic = decision.answer.authority == "auto"
        parts.append(auto_line(decision.question, text) if automatic else text)
        parts.append(decision.answer.rationale)
        parts.append("not approved" if decision.approved is False else None)
        parts.append(decision.precedent and f"precedent: {decision.precedent}")
        parts.append(decision.supersedes and f"reverses {decision.supersedes}")
        if decision.answer.authority == "reported":
            parts.append("reported by the agent; nobody's sign-in vouches for it")
        if data.get("unreached"):
            parts.append("nobody was reached, except through the built-in mailbox")
    elif comment := decision.comment_of(event.number):
        parts.append(comment.text)
    elif event.type == "tracked" and decision.source:
        parts.append(f"from {decision.source.name}, message {decision.source.message_index}")
    elif event.type == "voted":
        parts.append(decision.option_labels[data["choice"] - 1])
        votes = (*decision.votes, *decision.earlier_votes)
        parts += [e.rationale for e in votes if (e.at, e.by) == (event.at, event.actor)]
    elif event.type == "deadline_lapsed":
        parts.append(f"the deadline is lifted: {deadlines.why_lifted(decision)}")
    elif "reversal" in data:
        parts.append(data["reversal"])
    elif "bead" in data:
        parts.append(f"as {data['bead']} in bd")
    elif event.type == "marked":
        parts.append(data["state"])
    elif event.type == "superseded" and decision.superseded_by:
        parts.append(f"by {decision.superseded_by}")
    elif event.type == "reminded":
        parts.append(f"reminder {data['reminder']}")
    elif event.type == "cancelled" and decision.cancellation:
        parts.append(decision.cancellation.reason)
    parts += [text for name, text in _NOTES.items() if name in (event.type, *data)]
    parts += [f"{name}: {', '.join(data[name])}" for name in _LISTS if name in data]
    return "; ".join(filter(None, parts))


def _delivery_row(delivery: Delivery) -> EventJson:
    detail = f"{delivery.contact} ({delivery.event})"
    if delivery.error:
        detail += f": {delivery.error}"
    elif delivery.held and delivery.state == "owed":
        detail += ": held for quiet hours"
    return {
        "type": _DELIVERY_EVENTS[delivery.state],
        "at": iso(delivery.at),
        "actor": "notifier",
        "decision_id": delivery.decision_id,
        "format": delivery.format,
        "data": dict(delivery.json_view()),
        "detail": detail,
    }
