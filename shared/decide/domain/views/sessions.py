"""A session as JSON, and the words in which every surface describes it.

The CLI imports this file as it starts, so it imports the model only for type checking.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from decide.domain.times import age, epoch, iso
from decide.domain.views import calls

if TYPE_CHECKING:
    from decide.domain.model.decision import Decision
    from decide.domain.model.sessions import Session
    from decide.domain.views.schemas import SessionJson

_TITLE_CHARS = 100


def session_json(session: Session, questions: Sequence[Decision]) -> SessionJson:
    """`questions` are those of its open questions that the reader may see."""
    place = session.place
    return {
        "id": place.session or "",
        "key": session.id,
        "name": session.name,
        "agent": session.agent.name,
        "person": session.agent.person,
        "project": place.project,
        "branch": place.branch,
        "host": place.host,
        "session_name": place.session_name,
        "task": session.task,
        "last_words": session.last_words,
        "state": session.state,
        "since": iso(session.since),
        "questions": [{"id": e.id, "title": calls.title_of(e, _TITLE_CHARS)} for e in questions],
        "takes_instructions": session.reports,
        "can_be_stopped": session.can_be_stopped,
        "unread": len(session.unread),
        "unreachable": session.why_unreachable(),
    }


def state_in_words(session: SessionJson, now: float) -> str:
    """Such as `working for 5m`, or `lost 2h ago`."""
    state = session["state"]
    duration = age(now - epoch(session["since"]))
    if state in ("ended", "lost"):
        return f"{state} {duration} ago"
    is_at_its_terminal = state == "waiting" and not session["questions"]
    return f"{state}{' at its terminal' if is_at_its_terminal else ''} for {duration}"


def what_happens_next(session: SessionJson, *, is_a_stop: bool) -> str:
    """What a person is told once their instruction is on record."""
    if not session["takes_instructions"]:
        return "It has no hooks, so this goes to its mailbox, which it may not read."
    if session["state"] == "waiting" and not session["questions"]:
        return "It waits at its own terminal, so this reaches it only after an answer there."
    if is_a_stop:
        return "It stops at its next step."
    if not session["can_be_stopped"]:
        return "It is woken to read this."
    if session["state"] == "waiting":
        return "It reads this at its next step, which may be only once it has its answer."
    return "It reads this at its next step."
