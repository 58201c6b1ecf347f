"""Routes that look across decisions: mail, the dashboard, exports and the event stream."""

from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Response

from decide.api import downloads, live_events
from decide.api.context import Caller, reply
from decide.domain.views.schemas import DashboardJson, MailJson, Page
from decide.store.decisions import dashboard, queries
from decide.store.decisions.queries import Paging
from decide.store.notices import mailboxes

router = APIRouter(prefix="/v1", tags=["overview"])

_FILES: dict[str, Any] = {"text/csv": {}, "application/jsonl": {}, "application/zip": {}}


@router.get("/dashboard", response_model=DashboardJson)
async def show_dashboard(call: Caller) -> Response:
    """Pending, stale and recently resolved decisions."""
    return reply(
        await dashboard.read(call.redis, call.team, call.visibility, call.settings.stale_after)
    )


class Export(queries.Query):
    format: downloads.Format = "csv"


@router.get("/export", response_class=Response, responses={200: {"content": _FILES}})
async def export(call: Caller, query: Annotated[Export, Query()]) -> Response:
    """The audit of the decisions that match, as CSV or JSON lines, or their ADRs in a ZIP file."""
    query = query.model_copy(update={"status": query.status or "all", "cursor": None})
    return await downloads.response(call, query, query.format)


@router.get("/mail", response_model=Page[MailJson])
async def mail(call: Caller, paging: Annotated[Paging, Query()]) -> Response:
    """The caller's mailbox, newest first."""
    call.actor.must_not_be_viewer("read mail")
    return reply(await mailboxes.page(call.redis, call.visibility, paging.limit, paging.cursor))


@router.get(
    "/events", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}}
)
async def events(call: Caller, last_event_id: Annotated[str | None, Header()] = None) -> Response:
    """Server-sent events from now, or from after `Last-Event-ID` (`0` for the whole trail)."""
    return await live_events.response(call, last_event_id)
