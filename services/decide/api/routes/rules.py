"""Routes for standing rules."""

from fastapi import APIRouter, Response

from decide.api.context import Caller, reply
from decide.api.problems import MAY_QUEUE
from decide.domain.handlers.rule_making import AddRule, RevokeRule
from decide.domain.model.bodies import NewRule
from decide.domain.views.schemas import RuleJson, SuggestionJson
from decide.store.rules import listing, suggestions

router = APIRouter(prefix="/v1", tags=["rules"])


@router.post("/rules", status_code=201, response_model=RuleJson, responses=MAY_QUEUE)
async def add_rule(call: Caller, rule: NewRule) -> Response:
    """Makes a rule, and answers the waiting actions that it covers."""
    outcome = await call.submit(AddRule(rule=rule))
    await call.answer_waiting_calls(outcome)
    return reply(
        await listing.get(call.redis, call.team, call.sight, outcome.receipt.rule_id or ""), 201
    )


@router.get("/rules", response_model=list[RuleJson])
async def list_rules(call: Caller, project: str | None = None, ended: bool = False) -> Response:
    """The rules in force, newest first. With `ended`, the last 200 to have ended too."""
    return reply(await listing.listed(call.redis, call.team, call.sight, project, ended=ended))


@router.get("/rules/{rule_id}", response_model=RuleJson)
async def show_rule(call: Caller, rule_id: str) -> Response:
    """One rule, in force or not."""
    return reply(await listing.get(call.redis, call.team, call.sight, rule_id))


@router.delete("/rules/{rule_id}", response_model=RuleJson, responses=MAY_QUEUE)
async def revoke_rule(call: Caller, rule_id: str) -> Response:
    """Ends a rule. Once this has replied 200, the rule answers nothing more."""
    await call.submit(RevokeRule(rule_id=rule_id))
    return reply(await listing.get(call.redis, call.team, call.sight, rule_id))


@router.get("/rule-suggestions", response_model=list[SuggestionJson])
async def suggest_rules(call: Caller) -> Response:
    """The rules that people's approvals speak for, each with its evidence."""
    return reply(await suggestions.found(call.redis, call.team, call.sight))
