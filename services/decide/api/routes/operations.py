"""Routes for operators and their probes."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import Field

from decide.api.context import Caller, reply, service_of
from decide.api.problems import MAY_QUEUE
from decide.domain import limits
from decide.domain.errors import Unreachable
from decide.domain.handlers.redaction import Redact
from decide.domain.validation import Input
from decide.domain.views.record import DecisionJson
from decide.domain.views.schemas import DeadLetterJson, Page, StatusJson
from decide.store.decisions import activity
from decide.store.decisions.queries import Paging
from decide.store.operations import heartbeats, status
from decide.store.queues import dead_letters
from decide.store.server import pauses
from decide.store.server.health import CapacityGauge
from decide.use_cases import redacting

router = APIRouter(tags=["operations"])


@router.get("/healthz", response_model=dict[str, str])
async def healthz() -> Response:
    """Succeeds while this process is up."""
    return reply({"status": "ok"})


@router.get("/readyz", response_model=dict[str, str])
async def readyz(request: Request) -> Response:
    """Succeeds while Redis can store an answer, and a `beads` worker is alive."""
    client = service_of(request).redis
    await pauses.must_not_be_paused(client)
    if not (await CapacityGauge(client).read()).takes_answers:
        raise Unreachable("Redis has no memory left. See `decide status`.")
    if not await heartbeats.alive(client, "beads"):
        raise Unreachable(
            "No worker is applying questions and answers. Start `decide worker beads`."
        )
    return reply({"status": "ready"})


@router.get("/v1/status", response_model=StatusJson)
async def show_status(call: Caller) -> Response:
    """Queues, workers and channels."""
    return reply(await status.report(call.redis, call.settings, call.visibility))


@router.post("/v1/outbox/retry", response_model=dict[str, int])
async def retry_deliveries(call: Caller) -> Response:
    """Tries every failed or waiting delivery again now."""
    call.actor.must_be_admin("retry deliveries")
    return reply({"retried": await status.retry(call.redis)})


@router.get("/metrics", response_class=PlainTextResponse)
async def show_metrics(call: Caller) -> Response:
    """The metrics, for Prometheus. A viewer's token is enough."""
    from decide.api import metrics

    text = metrics.exposition(
        await status.report(call.redis, call.settings),
        await activity.totals(call.redis),
        call.settings,
    )
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4; charset=utf-8")


class Secret(Input):
    text: Annotated[str, Field(min_length=limits.SHORTEST_SECRET)] | None = None


@router.post("/v1/decisions/{decision_id}/redact", response_model=DecisionJson, responses=MAY_QUEUE)
async def redact(call: Caller, decision_id: str, secret: Secret) -> Response:
    """Erases `text`, or else all text, from a decision and its copies in the store."""
    call.must_have_the_role(Redact)
    decision = await call.find(decision_id)
    return reply(await redacting.redact(call.service.gateway, call.actor, decision, secret.text))


@router.get("/v1/dead-letters", response_model=Page[DeadLetterJson])
async def list_dead_letters(call: Caller, paging: Annotated[Paging, Query()]) -> Response:
    """Entries that could not be applied, newest first."""
    call.actor.must_be_admin("read dead letters")
    return reply(await dead_letters.page(call.redis, paging.limit, paging.cursor))


@router.get("/v1/dead-letters/{letter_id}", response_model=DeadLetterJson)
async def show_dead_letter(call: Caller, letter_id: str) -> Response:
    """One dead letter."""
    call.actor.must_be_admin("read dead letters")
    return reply(await dead_letters.get(call.redis, letter_id))


@router.post("/v1/dead-letters/{letter_id}/retry", response_model=DeadLetterJson)
async def retry_dead_letter(call: Caller, letter_id: str) -> Response:
    """Puts a dead letter back on its stream."""
    call.actor.must_be_admin("retry dead letters")
    return reply(await dead_letters.remove(call.redis, letter_id, retry=True))


@router.delete("/v1/dead-letters/{letter_id}", response_model=DeadLetterJson)
async def discard_dead_letter(call: Caller, letter_id: str) -> Response:
    """Deletes a dead letter."""
    call.actor.must_be_admin("discard dead letters")
    return reply(await dead_letters.remove(call.redis, letter_id, retry=False))
