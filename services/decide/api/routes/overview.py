"""Routes that look across decisions: mail, the dashboard and the event stream."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Query, Response
from pydantic_core import to_json
from sse_starlette import EventSourceResponse

from decide.api.context import Call, Caller, reply
from decide.domain.errors import Unauthenticated
from decide.domain.views import as_json
from decide.domain.views.schemas import DashboardJson, MailJson, Page
from decide.store.access import credentials
from decide.store.decisions import queries
from decide.store.decisions.queries import Paging
from decide.store.notices import mailboxes
from decide.store.queues import pages
from decide.store.server.connection import OUTAGES

router = APIRouter(prefix="/v1", tags=["overview"])

_RECHECK_TOKEN = 15.0


@router.get("/dashboard", response_model=DashboardJson)
async def dashboard(call: Caller) -> Response:
    """Pending, stale and recently resolved decisions."""
    return reply(await queries.dashboard(call.redis, call.service.settings.current().stale_after))


@router.get("/mail", response_model=Page[MailJson])
async def mail(call: Caller, paging: Annotated[Paging, Query()]) -> Response:
    """The caller's mailbox, newest first."""
    call.actor.must_not_be_viewer("read mail")
    return reply(await mailboxes.page(call.redis, call.actor.name, paging.limit, paging.cursor))


@router.get(
    "/events", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}}
)
async def events(call: Caller, last_event_id: Annotated[str | None, Header()] = None) -> Response:
    """Server-sent events from now, or from after `Last-Event-ID` (`0` for the whole trail)."""
    return await event_stream(call, last_event_id, named=True)


async def event_stream(call: Call, last_event_id: str | None, *, named: bool) -> Response:
    watcher = call.service.watcher
    after = pages.checked_entry_id(last_event_id or await watcher.latest(), "Last-Event-ID")

    async def stream() -> AsyncIterator[dict[str, str]]:
        try:
            async for batch in watcher.follow(after, _RECHECK_TOKEN):
                await credentials.still_valid(call.redis, call.credential)
                for entry_id, event in batch:
                    data = to_json(as_json.event_json(event)).decode()
                    yield {"id": entry_id, "data": data} | ({"event": event.type} if named else {})
        except (Unauthenticated, *OUTAGES):
            return  # The client reconnects with its last ID, and learns the cause then.

    return EventSourceResponse(stream())
