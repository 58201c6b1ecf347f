"""Routes for operators and their probes."""

from fastapi import APIRouter, Request, Response

from decide.api.context import Caller, reply, service_of
from decide.domain.errors import Unreachable
from decide.domain.shapes import StatusJson
from decide.store import outbox, presence, status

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
