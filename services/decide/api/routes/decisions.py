"""Routes that ask, answer and read decisions."""

import asyncio
import time
from typing import Annotated, Any

from fastapi import APIRouter, Header, Path, Query, Response

from decide.api.context import ApiCall, Caller, reply, reply_with_page
from decide.api.problems import MAY_QUEUE
from decide.delivery import recipients
from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.handlers.abandonment import Keep
from decide.domain.handlers.answers import Resolve
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.comments import AddComment
from decide.domain.handlers.releases import Release
from decide.domain.handlers.requests import Ask
from decide.domain.handlers.runs import ReportOutcome, Use
from decide.domain.model.bodies import CancelReason, NewComment, NewOutcome, Resolution
from decide.domain.model.decision import Decision
from decide.domain.views import as_json
from decide.domain.views.record import DecisionJson, decision_json
from decide.domain.views.schemas import DeliveriesJson, EventJson, Page, RuleJson
from decide.settings import template_files
from decide.store.archive import attachments
from decide.store.decisions import queries, reader, related, short_ids
from decide.store.notices import outbox
from decide.store.operations import heartbeats
from decide.store.queues import commands
from decide.store.queues.gateway import StillQueued, accepted, outcome_json
from decide.store.rules import listing
from decide.store.server import replication

router = APIRouter(prefix="/v1", tags=["decisions"])

Wait = Annotated[float, Query(ge=0, allow_inf_nan=False, description="Seconds; 300 at most count.")]
_BETWEEN_POLLS = 1.0
_FROM_TEMPLATE = {
    "required": ["template"],
    "properties": {"template": {"type": "string"}, "variables": {"type": "object"}},
}
_WITHOUT_OPTIONS = (
    {"required": ["action"], "properties": {"action": {"$ref": "#/components/schemas/Action"}}},
    {"required": ["question", "input"], "properties": {"input": {"type": "object"}}},
)
_ASKED = {"anyOf": [{"$ref": "#/components/schemas/Question"}, _FROM_TEMPLATE, *_WITHOUT_OPTIONS]}


@router.post(
    "/decisions",
    status_code=201,
    response_model=DecisionJson,
    responses={200: {"model": DecisionJson, "description": "Asked before"}, **MAY_QUEUE},
    openapi_extra={"requestBody": {"content": {"application/json": {"schema": _ASKED}}}},
)
async def ask(
    call: Caller,
    body: dict[str, Any],
    idempotency_key: Annotated[str | None, Header()] = None,
    wait: Wait = 0,
) -> Response:
    """Asks a question, and with `wait` waits that long for its answer.

    Repeating it with its key gives the same decision, settled or not.
    """
    call.must_have_the_role(Ask)
    question = call.in_its_project(template_files.question(body))
    await call.service.gateway.must_have_room(call.settings.max_backlog)
    if question.after:
        full_ids = [
            await short_ids.full_id(call.redis, call.visibility, part) for part in question.after
        ]
        question = question.model_copy(update={"after": full_ids})
    if idempotency_key:
        if question.key not in (None, idempotency_key):
            raise BadInput("`key` and the Idempotency-Key header differ. Send one of them.")
        limits.at_most(limits.NAME_CHARS, len(idempotency_key), "The key", "characters")
        question = question.model_copy(update={"key": idempotency_key})
    files = await attachments.uploaded_by(call.actor, question.attachments)
    record = outcome_json(await call.submit(Ask(question=question, attachments=files)))
    if wait and (record.status == "pending" or record.replayed):
        latest = await _latest(call, record.id, wait, limits.COMMENTS)
        record = DecisionJson.from_json(decision_json(latest) | {"replayed": record.replayed})
    location = {"Location": f"/v1/decisions/{record.id}"}
    return reply(record, 200 if record.replayed else 201, location)


@router.get("/decisions/{decision_id}", response_model=DecisionJson)
async def show(
    call: Caller, decision_id: str, wait: Wait = 0, comments: int = limits.COMMENTS
) -> Response:
    """The record, once it is settled, has more than `comments` comments, or `wait` is up."""
    full_id = await short_ids.full_id(call.redis, call.visibility, decision_id)
    return reply(decision_json(await _latest(call, full_id, wait, comments)))


async def _latest(call: ApiCall, full_id: str, wait: float, comments: int) -> Decision:
    # A hidden decision is refused before any wait, just as a missing one is.
    if not wait or call.visibility.hidden:
        decision = await call.find(full_id)
    if wait:
        waited_for = await _long_poll(call, full_id, min(wait, limits.LONGEST_WAIT), comments)
        await call.renew()
        decision = call.visibility.checked(waited_for, full_id)
    if wait and decision.lineage.superseded_by:
        decision = await related.current(call.redis, decision)
    if decision.status != "pending" and replication.needed():
        decision = await reader.get_safely(call.redis, decision.id) or decision
    if decision.status != "pending" and call.actor.role == "agent" and not call.gone:
        call.service.waiters.collected(decision.id, call.actor.name)
    return decision


async def _long_poll(
    call: ApiCall, decision_id: str, seconds: float, comments: int
) -> Decision | None:
    """Waits for an answer or a new comment. Meanwhile a calling agent is shown as waiting."""

    def done(decision: Decision) -> bool:
        return decision.status != "pending" or len(decision.comments) > comments

    def present_until(moment: float) -> None:
        if call.actor.role == "agent":
            call.service.waiters.waits(decision_id, call.actor.name, moment)

    async def listen() -> None:
        while (await call.request.receive())["type"] != "http.disconnect":
            pass
        call.gone = True

    disconnected: asyncio.Future[None] = asyncio.ensure_future(listen())
    present_until(time.time() + seconds + _BETWEEN_POLLS)
    try:
        with call.service.callers.ending_with(call.credential, disconnected):
            return await call.service.watcher.until(decision_id, done, seconds, disconnected)
    finally:
        present_until(time.time() + _BETWEEN_POLLS)
        disconnected.cancel()


@router.post("/decisions/{decision_id}/resolve", response_model=DecisionJson, responses=MAY_QUEUE)
async def resolve(call: Caller, decision_id: str, answer: Resolution) -> Response:
    """Answers. The first answer wins; a later one gets 409 with the winner in `decision`."""
    fields = {"reply": answer.reply, "always": answer.always, "authority": call.authority}
    return await call.change(Resolve, decision_id, **fields)


@router.post("/decisions/{decision_id}/use", response_model=DecisionJson, responses=MAY_QUEUE)
async def use(call: Caller, decision_id: str) -> Response:
    """Uses an approval, just before its call runs. 409 if it is used, lapsed or does not stand."""
    return await call.change(Use, decision_id)


@router.post("/decisions/{decision_id}/outcome", response_model=DecisionJson, responses=MAY_QUEUE)
async def report_outcome(call: Caller, decision_id: str, outcome: NewOutcome) -> Response:
    """Says what came of the run for which the approval was used."""
    return await call.change(ReportOutcome, decision_id, **dict(outcome))


@router.post("/decisions/{decision_id}/cancel", response_model=DecisionJson, responses=MAY_QUEUE)
async def cancel(call: Caller, decision_id: str, body: CancelReason | None = None) -> Response:
    """Withdraws a question. After a person's cancellation its work is held, unless `release`."""
    return await call.change(Cancel, decision_id, **dict(body or CancelReason()))


@router.post("/decisions/{decision_id}/keep", response_model=DecisionJson, responses=MAY_QUEUE)
async def keep(call: Caller, decision_id: str) -> Response:
    """Keeps a question that was asked `while_waiting` open, although its agent stops waiting."""
    return await call.change(Keep, decision_id)


@router.post("/decisions/{decision_id}/release", response_model=DecisionJson, responses=MAY_QUEUE)
async def release(call: Caller, decision_id: str) -> Response:
    """Lets work go ahead that a "no" kept held."""
    return await call.change(Release, decision_id)


@router.post("/decisions/{decision_id}/comments", response_model=DecisionJson, responses=MAY_QUEUE)
async def comment(call: Caller, decision_id: str, said: NewComment) -> Response:
    """Says something to the other side, before or after the answer."""
    return await call.change(AddComment, decision_id, text=said.text)


@router.get("/decisions", response_model=Page[DecisionJson])
async def search(call: Caller, query: Annotated[queries.Query, Query()]) -> Response:
    """Pending decisions, oldest first; with `status` or `search`, others too, newest first."""
    query = query.with_canonical_names(call.team, call.actor.name)
    return await reply_with_page(await queries.decisions(call.redis, call.visibility, query))


@router.get("/decisions/{decision_id}/history", response_model=list[EventJson])
async def show_history(call: Caller, decision_id: str) -> Response:
    """What happened to a decision, and who was told."""
    decision = await call.find(decision_id)
    happened = await related.happened(call.redis, decision)
    return reply(await related.timeline(call.redis, decision, happened))


@router.get("/decisions/{decision_id}/deliveries", response_model=DeliveriesJson)
async def deliveries(
    call: Caller, decision_id: str, revision: Annotated[int, Query(ge=1)] = 1, wait: Wait = 0
) -> Response:
    """The notices of the event that made a revision. Waits for a running notifier to plan them."""
    decision = await call.find(decision_id)
    deadline = time.monotonic() + min(wait, limits.LONGEST_WAIT)
    pause = 0.002
    while True:
        planned, all_deliveries = await outbox.of_decision(call.redis, decision.id)
        is_done = revision in planned or time.monotonic() >= deadline
        if is_done or not await heartbeats.alive(call.redis, "notifier"):
            await call.renew()
            notices = [delivery for delivery in all_deliveries if delivery.number == revision]
            body: DeliveriesJson = {
                "planned": revision in planned,
                "deliveries": [as_json.delivery_json(notice) for notice in notices],
                "unreached": recipients.unreached(call.team, notices),
            }
            return reply(body)
        pause = min(pause * 1.5, 0.2)
        await asyncio.sleep(pause)


@router.get("/decisions/{decision_id}/blocks", response_model=DecisionJson)
async def blocks(call: Caller, decision_id: str, wait: Wait = 0) -> Response:
    """The record, once a running bridge has confirmed or failed each block, or `wait` is up."""

    def reported(decision: Decision) -> bool:
        return "owed" not in map(decision.bridged, decision.work("blocking", "held"))

    decision = await call.find(decision_id)
    if not reported(decision) and await heartbeats.alive(call.redis, "bridge"):
        seconds = min(wait, limits.LONGEST_WAIT)
        decision = await call.service.watcher.until(decision.id, reported, seconds) or decision
        await call.renew()
    return reply(decision_json(decision))


@router.get(
    "/commands/{command_id}",
    response_model=DecisionJson | RuleJson | list[DecisionJson],
    responses=MAY_QUEUE,
)
async def queued(
    call: Caller, command_id: Annotated[str, Path(pattern="^[0-9a-f]{32}$")]
) -> Response:
    """What came of a call that got 202. Kept for a day."""
    if (outcome := await commands.stored_outcome(call.redis, command_id)) is None:
        raise StillQueued(command_id)
    if outcome.decision and not call.visibility.sees(outcome.decision):
        raise StillQueued(command_id)
    if accepted(outcome).decision is None and not outcome.receipt.rule_id:  # A session's report.
        taken = await reader.by_id(call.redis, outcome.receipt.related)
        return reply([decision_json(each) for each in taken.values() if call.visibility.sees(each)])
    if outcome.decision is None and outcome.receipt.rule_id:
        return reply(
            await listing.get(call.redis, call.team, call.visibility, outcome.receipt.rule_id)
        )
    return reply(outcome_json(outcome))
