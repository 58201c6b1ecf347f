"""Routes for votes, batches, hand-overs, reversals and templates."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field

from decide.api.context import Caller, reply
from decide.api.problems import MAY_QUEUE
from decide.domain.handlers.assignees import Assign
from decide.domain.handlers.reversals import Reverse
from decide.domain.handlers.votes import BreakTie, CastVote
from decide.domain.model.bodies import Reply
from decide.domain.model.question import checked_assignees
from decide.domain.validation import Input
from decide.domain.views import as_json
from decide.domain.views.record import DecisionJson
from decide.domain.views.schemas import AnswerJson, ImpactJson, ResultJson
from decide.settings import template_files
from decide.store.decisions import related
from decide.use_cases import batches

router = APIRouter(prefix="/v1", tags=["teams"])

_CHANGE: dict[str, Any] = {"response_model": DecisionJson, "responses": MAY_QUEUE}


class Assignees(Input):
    assignees: list[str] = Field(min_length=1)


@router.post("/decisions/{decision_id}/votes", **_CHANGE)
async def vote(call: Caller, decision_id: str, ballot: Reply) -> Response:
    """Casts or changes the caller's one vote."""
    return await call.change(CastVote, decision_id, reply=ballot, authority=call.authority)


@router.post("/decisions/{decision_id}/break-tie", **_CHANGE)
async def break_tie(call: Caller, decision_id: str, answer: Reply) -> Response:
    """Settles a vote whose quorum can no longer be reached."""
    return await call.change(BreakTie, decision_id, reply=answer)


@router.post("/answers", response_model=list[ResultJson])
async def answer_several(call: Caller, batch: batches.Batch) -> Response:
    """Gives one choice to several questions with the same options. Each gets its own result."""
    results = await batches.answer(
        call.redis, call.service.gateway, call.visibility, batch, call.idempotency_key
    )
    return reply([result.as_json() for result in results])


@router.post("/decisions/{decision_id}/assign", **_CHANGE)
async def assign(call: Caller, decision_id: str, body: Assignees) -> Response:
    """Hands a question over to people or groups."""
    return await call.change(Assign, decision_id, assignees=checked_assignees(body.assignees))


@router.post("/decisions/{decision_id}/reverse", **_CHANGE)
async def reverse(call: Caller, decision_id: str, answer: Reply) -> Response:
    """Gives the new decision, which is pending until the old one's assignees and quorum agree."""
    return await call.change(Reverse, decision_id, reply=answer)


@router.get("/decisions/{decision_id}/impact", response_model=ImpactJson)
async def impact(call: Caller, decision_id: str) -> Response:
    """The work, later decisions and agents that relied on its answer."""
    return reply(await related.impact(call.redis, call.visibility, await call.find(decision_id)))


@router.get("/decisions/{decision_id}/chain", response_model=list[AnswerJson])
async def chain(call: Caller, decision_id: str) -> Response:
    """The decision, and those that it replaced or that replaced it, oldest first."""
    decisions = await related.chain(call.redis, await call.find(decision_id))
    return reply([as_json.answer_json(decision) for decision in decisions])


@router.get("/templates", response_model=list[dict[str, Any]])
async def templates(_call: Caller) -> Response:
    """The templates, each with its variables and their defaults."""
    return reply(template_files.listed())
