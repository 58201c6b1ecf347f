"""Routes for operators and their probes."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse

from decide.api import metrics
from decide.api.context import Caller, reply, service_of
from decide.domain.errors import Unreachable
from decide.domain.shapes import DeadLetterJson, Page, StatusJson
from decide.store import activity, dead_letters, outbox, presence, status
from decide.store.queries import Paging

router = APIRouter(tags=["operations"])


@router.get("/healthz", response_model=dict[str, str])
async def healthz() -> Response:
    """The process is up."""
    return reply({"status": "ok"})


@router.get("/readyz", response_model=dict[str, str])
async def readyz(request: Request) -> Response:
    """Redis answers, and a bead worker is alive."""
    if not await presence.alive(service_of(request).redis, "beads"):
        raise Unreachable("No bead worker is running. Start one with `decide worker beads`.")
    return reply({"status": "ready"})


@router.get("/v1/status", response_model=StatusJson)
async def show_status(call: Caller) -> Response:
    """Queues, workers and channels."""
    return reply(await status.report(call.redis))


@router.post("/v1/outbox/retry", response_model=dict[str, int])
async def retry_deliveries(call: Caller) -> Response:
    """Tries every failed or waiting delivery again now."""
    call.actor.must_be_admin("retry deliveries")
    return reply({"retried": await outbox.retry(call.redis)})


@router.get("/metrics", response_class=PlainTextResponse)
async def show_metrics(call: Caller) -> Response:
    """For Prometheus, with a viewer's token."""
    text = metrics.exposition(await status.report(call.redis), await activity.totals(call.redis))
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4; charset=utf-8")


@router.get("/v1/dead-letters", response_model=Page[DeadLetterJson])
async def list_dead_letters(call: Caller, paging: Annotated[Paging, Query()]) -> Response:
    """Entries that could not be applied, newest first."""
    call.actor.must_be_admin("read dead letters")
    return reply(await dead_letters.page(call.redis, paging.limit, paging.cursor))


@router.get("/v1/dead-letters/{letter_id}", response_model=DeadLetterJson)
async def show_dead_letter(call: Caller, letter_id: str) -> Response:
    """One of them."""
    call.actor.must_be_admin("read dead letters")
    return reply(await dead_letters.get(call.redis, letter_id))


@router.post("/v1/dead-letters/{letter_id}/retry", response_model=DeadLetterJson)
async def retry_dead_letter(call: Caller, letter_id: str) -> Response:
    """Puts it back on its stream."""
    call.actor.must_be_admin("retry dead letters")
    return reply(await dead_letters.remove(call.redis, letter_id, retry=True))


@router.delete("/v1/dead-letters/{letter_id}", response_model=DeadLetterJson)
async def discard_dead_letter(call: Caller, letter_id: str) -> Response:
    """Deletes it."""
    call.actor.must_be_admin("discard dead letters")
    return reply(await dead_letters.remove(call.redis, letter_id, retry=False))
