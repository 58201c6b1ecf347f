"""Routes that list agents' sessions, take their reports, and steer them."""

import asyncio
import contextlib
from typing import Annotated

from fastapi import APIRouter, Query, Response

from decide.api.context import ApiCall, Caller, reply
from decide.api.problems import MAY_QUEUE
from decide.api.routes.decisions import Wait
from decide.domain.handlers.sessions import Instruct, ReportSession
from decide.domain.model.bodies import NewComment
from decide.domain.model.sessions import Session, SessionReport, session_key
from decide.domain.views.record import DecisionJson, decision_json
from decide.domain.views.schemas import HeartbeatJson, Page, SessionJson
from decide.store.access import away
from decide.store.decisions import reader
from decide.store.decisions.queries import Paging
from decide.store.queues.gateway import outcome_json
from decide.store.sessions import heartbeats, session_list, timeline

router = APIRouter(prefix="/v1/sessions", tags=["sessions"])

_LONGEST_HEARTBEAT_WAIT = 10.0


@router.get("", response_model=list[SessionJson])
async def list_sessions(call: Caller) -> Response:
    """The latest 500 sessions, those that wait first. One that is over is listed for a day."""
    sessions = await session_list.listed(call.redis, call.visibility)
    return reply(await session_list.as_json(call.redis, call.visibility, sessions))


@router.post("", response_model=list[DecisionJson], responses=MAY_QUEUE)
async def report_session(call: Caller, report: SessionReport) -> Response:
    """An agent reports on its session. The reply has the instructions that it has yet to read."""
    report = report.model_copy(update={"project": call.credential.project or report.project})
    is_away = await away.is_on(call.redis, call.actor.person)
    outcome = await call.submit(ReportSession(report=report, person_is_away=is_away))
    unread = await reader.by_id(call.redis, outcome.receipt.related)
    return reply([decision_json(each) for each in unread.values()])


@router.post("/{session_id}/heartbeat", response_model=HeartbeatJson)
async def heartbeat(
    call: Caller, session_id: str, last_unread: str | None = None, wait: Wait = 0
) -> Response:
    """Says that the caller's session is alive. Once these stop, it is lost within a minute.

    It waits up to 10 seconds for an instruction that is newer than `last_unread`.
    """
    call.must_have_the_role(ReportSession)
    key = session_key(call.actor, session_id)
    instructed = call.service.watcher.next_instruction(key)
    session = await session_list.get(call.redis, key)
    if session:
        await heartbeats.note(call.redis, key)
    if session and _last_unread(session) in (None, last_unread):
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(instructed.wait(), min(wait, _LONGEST_HEARTBEAT_WAIT))
        session = await session_list.get(call.redis, key)
    body: HeartbeatJson = {
        "state": session.reported if session else None,
        "has_questions": bool(session and session.questions),
        "last_unread": _last_unread(session) if session else None,
        "is_a_stop": bool(session and session.unread and session.unread[-1].stop),
        "away": await away.is_on(call.redis, call.actor.person),
    }
    return reply(body)


def _last_unread(session: Session) -> str | None:
    return session.unread[-1].decision_id if session.unread else None


@router.get("/{session_id}", response_model=SessionJson)
async def show_session(call: Caller, session_id: str) -> Response:
    """One session, by its key, its ID, or a unique start or end of its ID."""
    session = await session_list.find(call.redis, call.visibility, session_id)
    [shown] = await session_list.as_json(call.redis, call.visibility, [session])
    return reply(shown)


@router.get("/{session_id}/timeline", response_model=Page[DecisionJson])
async def show_timeline(
    call: Caller, session_id: str, paging: Annotated[Paging, Query()]
) -> Response:
    """What a session asked, what was allowed for it and what it was told, newest first."""
    session = await session_list.find(call.redis, call.visibility, session_id)
    page = await timeline.page(call.redis, call.visibility, session.id, paging)
    return reply({**page, "items": [decision_json(each) for each in page["items"]]})


@router.post("/{session_id}/tell", response_model=DecisionJson, responses=MAY_QUEUE)
async def tell(call: Caller, session_id: str, said: NewComment) -> Response:
    """Tells an agent something, which it reads at its next step. 409 if it cannot be reached."""
    return await _instruct(call, session_id, said.text)


@router.post("/{session_id}/stop", response_model=DecisionJson, responses=MAY_QUEUE)
async def stop(call: Caller, session_id: str) -> Response:
    """Ends an agent's turn at its next step, and withdraws its open prompts."""
    return await _instruct(call, session_id, None)


async def _instruct(call: ApiCall, session_id: str, text: str | None) -> Response:
    call.must_have_the_role(Instruct)
    session = await session_list.find(call.redis, call.visibility, session_id)
    return reply(outcome_json(await call.submit(Instruct(key=session.id, text=text))))
