"""Routes for decisions that are found in conversations."""

import asyncio
from typing import Any

from fastapi import APIRouter, Response

from decide.api.context import ApiCall, Caller, reply
from decide.api.problems import MAY_QUEUE
from decide.domain import limits
from decide.domain.handlers import tracked
from decide.domain.handlers.tracked import Mark, Save
from decide.domain.model.bodies import Correction, TrackedBatch
from decide.domain.model.decision import Decision
from decide.domain.validation import Input, parse
from decide.domain.views.record import DecisionJson
from decide.store.decisions import reader
from decide.tracking import track

router = APIRouter(prefix="/v1", tags=["tracking"])


class Conversation(Input):
    messages: list[dict[str, Any]] = []
    transcript: str = ""
    """The text of a file in any known format, in place of `messages`."""
    save: bool = False
    source: str = "API"
    project: str | None = None


@router.post("/track", response_model=dict[str, Any], responses=MAY_QUEUE)
async def track_conversation(call: Caller, given: Conversation) -> Response:
    """Finds the decisions in a conversation, and with `save` stores them."""
    call.must_have_the_role(Save)
    decisions = await asyncio.to_thread(track, given.transcript.encode() or given.messages)
    result: dict[str, Any] = {"decisions": decisions}
    if given.save:
        result["saved"] = {}
        for start in range(0, len(decisions), limits.TRACKED_AT_ONCE):
            part = decisions[start : start + limits.TRACKED_AT_ONCE]
            batch = parse(
                TrackedBatch, {"decisions": part, "source": given.source, "project": given.project}
            )
            result["saved"] |= await _save(call, batch)
    return reply(result)


@router.post("/tracked", response_model=dict[str, dict[str, Any]], responses=MAY_QUEUE)
async def save_tracked(call: Caller, batch: TrackedBatch) -> Response:
    """Stores decisions that were found elsewhere. Gives for each its `id` and `status` here."""
    return reply(await _save(call, batch))


async def _save(call: ApiCall, batch: TrackedBatch) -> dict[str, dict[str, Any]]:
    batch = batch.model_copy(update={"project": call.credential.project or batch.project})
    names = [*batch.taken_back, *(decision.id for decision in batch.decisions)]
    keys = [tracked.key(batch.project, name) for name in names]
    before = await reader.by_pointer(call.redis, keys)
    await call.service.gateway.submit(call.actor, Save(batch=batch))
    stored = await reader.by_pointer(call.redis, keys)
    return {
        name: _after_saving(stored[key], before.get(key))
        for name, key in zip(names, keys, strict=True)
        if key in stored and call.visibility.sees(stored[key])
    }


def _after_saving(stored: Decision, before: Decision | None) -> dict[str, Any]:
    return {
        "id": stored.id,
        "status": stored.status,
        "content": stored.question,
        "rationale": stored.answer and stored.answer.rationale,
        "certain": not stored.is_a_guess,
        "new": before is None,
        "changed": before is not None and before.events != stored.events,
    }


@router.post("/decisions/{decision_id}/mark", response_model=DecisionJson, responses=MAY_QUEUE)
async def mark(call: Caller, decision_id: str, correction: Correction) -> Response:
    """Corrects a tracked decision. Saving its transcript again keeps the correction."""
    return await call.change(Mark, decision_id, **correction.model_dump())
