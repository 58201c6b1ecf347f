"""Remembers the calls that people have rejected, so that an agent cannot wear them down."""

from typing import ClassVar

from decide.domain import limits
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.session_activity import session_of
from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision
from decide.domain.model.names import AUTO
from decide.domain.model.parts import Answer, Rejection
from decide.domain.model.question import Question
from decide.domain.stored import Record, digest
from decide.domain.tool_calls import agent_tools

_SHOWN = 5
_ENOUGH = 2
_WINDOW = 600
"""After `_ENOUGH` rejections within this many seconds, the same call is rejected at once."""


class Rejections(Record, frozen=True):
    """The latest rejections of one call from one asker. Its ID is their `repeat_key`."""

    table: ClassVar[str] = "rejections"
    lifetime: ClassVar[int | None] = limits.DAY

    latest: tuple[Rejection, ...]


def key(asker: Actor, question: Question) -> str | None:
    action = question.action
    if action is None:
        return None
    who = (asker.name, asker.owner or asker.credential, question.session)
    args = agent_tools.without_remarks(action.tool, action.args)
    return digest(who, question.project, question.folder, action.tool, args)[:16]


def with_rejections(ledger: Ledger, draft: Decision, question: Question) -> Decision:
    if (repeat_key := key(ledger.actor, question)) is None:
        return draft
    stored = ledger.get(Rejections, repeat_key)
    return draft.but(repeat_key=repeat_key, rejections=stored.latest if stored else ())


def answer_for(ledger: Ledger, draft: Decision) -> Answer | None:
    """The rejection that a repeated call gets at once, with the last reason that was given."""
    # An instruction may have told it to try again.
    session = session_of(ledger, draft)
    since = max(ledger.now - _WINDOW, session.instructed_at if session else 0)
    recent = [each for each in draft.rejections if each.at >= since]
    if len(recent) < _ENOUGH or draft.rejecting_option is None or draft.waiting_for:
        return None
    reasons = [each.rationale for each in recent if each.rationale]
    return Answer(
        chosen=(draft.rejecting_option,),
        rationale=reasons[-1] if reasons else "",
        by=AUTO,
        at=ledger.now,
        authority="precedent",
    )


def note_answered(ledger: Ledger, decision: Decision) -> None:
    """Counts a person's rejection. Their approval clears the count."""
    answer = decision.answer
    if not (decision.repeat_key and answer and answer.by_person):
        return
    stored = ledger.get(Rejections, decision.repeat_key)
    if not decision.approved:
        reason = answer.rationale or answer.text or ""
        rejection = Rejection(id=decision.id, by=answer.by, at=answer.at, rationale=reason)
        latest = (*(stored.latest if stored else ()), rejection)[-_SHOWN:]
        ledger.put(Rejections(id=decision.repeat_key, latest=latest))
    elif stored:
        ledger.delete(stored)
