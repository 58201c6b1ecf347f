"""The Agents page, and each session's own page: its timeline, and the forms that steer it."""

from fastapi import Response

from decide.api.context import ApiCall
from decide.domain.errors import BadInput, Conflict, NotAllowed, NotFound
from decide.domain.handlers.sessions import Instruct
from decide.domain.model.bodies import NewComment
from decide.domain.validation import parse
from decide.domain.views.sessions import what_happens_next
from decide.store.decisions.queries import Paging
from decide.store.sessions import session_list, timeline
from decide.web import forms
from decide.web.pages import page_router, redirect
from decide.web.sessions import Visitor, full_page

router = page_router()


@router.get("/agents")
async def agents(call: Visitor) -> Response:
    listed = await session_list.listed(call.redis, call.visibility)
    sessions = await session_list.as_json(call.redis, call.visibility, listed)
    return await full_page(call, "agents.html", sessions=sessions)


@router.get("/agents/{key}")
async def one_session(call: Visitor, key: str) -> Response:
    return await _render(call, key)


async def _render(
    call: ApiCall, key: str, status: int = 200, problem: str = "", typed: str = ""
) -> Response:
    """A session's timeline outlasts its record, and is then shown alone."""
    query = call.request.query_params
    paging = parse(Paging, {"cursor": query.get("cursor")})
    found = await timeline.page(call.redis, call.visibility, key, paging)
    stored = await session_list.with_keys(call.redis, call.visibility, [key])
    session = next(iter(await session_list.as_json(call.redis, call.visibility, stored)), None)
    if not (session or found["items"]):
        raise NotFound("There is no such session.")
    sent = query.get("sent")
    result = what_happens_next(session, is_a_stop=sent == "stop") if session and sent else ""
    values = {"session": session, "found": found, "result": result}
    return await full_page(call, "session.html", status, problem=problem, typed=typed, **values)


@router.post("/agents/{key}")
async def steer(call: Visitor, key: str) -> Response:
    given = await forms.read_fields(call.request)
    typed = given.get("text", "")
    try:
        text = None if "stop" in given else parse(NewComment, {"text": typed}).text
        await call.service.gateway.submit(
            call.actor, Instruct(key=key, text=text), given.get("once")
        )
    except (BadInput, Conflict, NotAllowed) as error:
        return await _render(call, key, error.status, str(error), typed)
    return redirect(f"/agents/{key}?sent={'stop' if text is None else 'words'}")
