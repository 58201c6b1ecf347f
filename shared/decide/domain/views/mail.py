"""The entries of the built-in mailbox, which agents read as JSON and people as text."""

from typing import Any, cast

from decide.domain.model import events
from decide.domain.model.decision import Decision
from decide.domain.model.events import Event
from decide.domain.model.parts import Requestor
from decide.domain.stored import Refusal
from decide.domain.text import hanging, shorten
from decide.domain.times import iso
from decide.domain.views import notices
from decide.domain.views.notices import SUBJECT_CHARS
from decide.domain.views.schemas import MailJson


def of_an_event(decision: Decision, event: Event, to: str) -> list[MailJson]:
    """Builds one recipient's mail about an event: an entry per request, if they asked it."""
    askers = [each for each in decision.requestors if each.name == to]
    if not askers:
        return [_build_entry(decision, event, None)]
    if isinstance(event.what, events.Joined):
        askers = askers[-1:]  # The earlier requests have had their receipts.
    return [_build_entry(decision, event, each) for each in askers]


def _build_entry(decision: Decision, event: Event, asker: Requestor | None) -> MailJson:
    """Builds one entry from the decision's current state, which may be later than the event."""
    what = event.what
    subject = notices.subject(decision, event.name)
    if isinstance(what, events.Requested | events.Joined) and asker and not asker.is_person:
        subject = f"Decision requested: {shorten(decision.question, SUBJECT_CHARS)}"
        lines = [f"Your question is recorded. To wait for the answer: decide wait {decision.id}"]
    elif aside := notices.aside_lines(decision, event.name, event.number):
        lines = aside
    elif decision.status != "pending":
        unblocked: tuple[str, ...] = ()
        if isinstance(what, events.Resolved | events.Cancelled | events.Released):
            unblocked = what.unblocked
        lines = [f"Question: {hanging(decision.question, 2)}"]
        lines += notices.ending_lines(decision, unblocked, "Unblocked")
    else:
        lines = notices.question_lines(decision)
        lines += ["", f"To read it all: decide show {decision.id}"]
        lines += [f"To answer: {notices.how_to_answer(decision)}"]
    entry: MailJson = {
        "at": iso(event.at),
        "decision_id": decision.id,
        "event": "requested" if isinstance(what, events.Joined | events.Opened) else event.name,
        "subject": subject,
        "body": "\n".join(lines),
        "status": decision.status,
        "answer": decision.answer_text,
        "chosen_index": decision.chosen_index,
        "approved": decision.approved,
        "key": asker.key if asker else None,
    }
    return cast(MailJson, entry | values_of(decision))


def values_of(decision: Decision) -> dict[str, Any]:
    """The entry's optional keys: approved arguments, an answered value, and metadata."""
    values: dict[str, Any] = {}
    if decision.action:
        values["args"] = decision.approved_args
    if decision.input is not None:
        values["value"] = decision.answer and decision.answer.value
    if decision.metadata is not None:
        values["metadata"] = decision.metadata
    return values


def of_a_repeat(decision: Decision, now: float, asker: str, key: str | None) -> MailJson:
    """Builds the reply to a duplicate request on the Redis stream: a receipt, or the outcome."""
    what: events.Happening = events.Requested()
    if decision.cancellation:
        what = events.Cancelled()
    elif decision.answer:
        what = events.Resolved(authority=decision.answer.authority)
    event = Event(what, decision.id, decision.events, now, asker)
    return {**of_an_event(decision, event, asker)[0], "key": key}


def of_a_refusal(
    refusal: Refusal, now: float, decision_id: str | None, key: str | None
) -> MailJson:
    return {
        "at": iso(now),
        "decision_id": decision_id,
        "event": "refused",
        "subject": f"Refused: {shorten(refusal.message, SUBJECT_CHARS)}",
        "body": refusal.message,
        "error": refusal.code,
        "key": key,
    }
