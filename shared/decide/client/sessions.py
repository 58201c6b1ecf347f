"""Client operations that list agents' sessions, report on one, and steer one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from decide.client.operations import send_change
from decide.client.results import Decision, Rows
from decide.client.steps import Steps, fetch_pages, segment
from decide.client.transport import Call

if TYPE_CHECKING:
    from decide.domain.views import schemas


def session_path(session: str, action: str = "") -> str:
    return f"/v1/sessions/{segment(session, 'session')}/{action}".rstrip("/")


def list_sessions() -> Steps[list[schemas.SessionJson]]:
    """The agents' sessions, those that wait for a person first."""
    return list((yield Call("GET", "/v1/sessions")))


def get_session(session: str) -> Steps[schemas.SessionJson]:
    """One session. Here and below, it is named by its ID, or a unique prefix or suffix of that."""
    found: schemas.SessionJson = yield Call("GET", session_path(session))
    return found


def timeline(session: str, *, limit: int = 50) -> Steps[Rows[Decision]]:
    """What a session asked, what was allowed for it and what it was told, newest first."""
    rows = yield from fetch_pages(session_path(session, "timeline"), limit)
    rows[:] = map(Decision.from_json, rows)
    return rows


def tell(session: str, text: str) -> Steps[Decision]:
    """Tells an agent something, which it reads at its next step. Returns the record of that."""
    return (
        yield from send_change(Call("POST", session_path(session, "tell"), body={"text": text}))
    )


def stop(session: str) -> Steps[Decision]:
    """Ends an agent's turn at its next step."""
    return (yield from send_change(Call("POST", session_path(session, "stop"))))


def report_session(session: str, *, timeout: float = 30, **fields: Any) -> Steps[list[Decision]]:
    """For an agent: reports its `state` or `task`, and returns the instructions that it has.

    Each is returned again until a report names its ID in `read`.
    """
    body = {"session": session, **fields}
    unread = yield Call("POST", "/v1/sessions", body=body, timeout=timeout)
    return [Decision.from_json(each) for each in unread]
