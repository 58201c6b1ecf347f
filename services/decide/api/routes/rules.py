"""Routes for standing rules and policies."""

import asyncio
from dataclasses import replace

from fastapi import APIRouter, Response

from decide.api.context import ApiCall, Caller, reply
from decide.api.problems import MAY_QUEUE
from decide.domain.handlers.ledger import Environment
from decide.domain.handlers.rule_making import AddRule, DismissSuggestion, RevokeRule
from decide.domain.model.rule_bodies import CallToTest, NewRule, RuleToTest, SettingsToTest
from decide.domain.views.schemas import (
    DismissedJson,
    PolicyJson,
    ReplayJson,
    RuleJson,
    SuggestionJson,
    VerdictJson,
)
from decide.settings import home, loader
from decide.store.rules import listing, policies, suggestions, trials

router = APIRouter(prefix="/v1", tags=["rules"])


@router.post("/rules", status_code=201, response_model=RuleJson, responses=MAY_QUEUE)
async def add_rule(call: Caller, rule: NewRule) -> Response:
    """Makes a rule, and answers the waiting actions that it covers."""
    outcome = await call.submit(AddRule(rule=rule))
    return reply(
        await listing.get(call.redis, call.team, call.visibility, outcome.receipt.rule_id or ""),
        201,
    )


@router.get("/rules", response_model=list[RuleJson])
async def list_rules(call: Caller, project: str | None = None, ended: bool = False) -> Response:
    """The rules in force, newest first. With `ended`, the last 200 to have ended too."""
    return reply(await listing.listed(call.redis, call.team, call.visibility, project, ended=ended))


@router.get("/rules/{rule_id}", response_model=RuleJson)
async def show_rule(call: Caller, rule_id: str) -> Response:
    """One rule, in force or not."""
    return reply(await listing.get(call.redis, call.team, call.visibility, rule_id))


@router.delete("/rules/{rule_id}", response_model=RuleJson, responses=MAY_QUEUE)
async def revoke_rule(call: Caller, rule_id: str) -> Response:
    """Ends a rule. Once this has replied 200, the rule answers nothing more."""
    await call.submit(RevokeRule(rule_id=rule_id))
    return reply(await listing.get(call.redis, call.team, call.visibility, rule_id))


@router.get("/rule-suggestions", response_model=list[SuggestionJson])
async def suggest_rules(call: Caller) -> Response:
    """The rules that people's approvals speak for, each with its evidence."""
    return reply(await suggestions.suggested(call.redis, call.team, call.visibility))


@router.post(
    "/rule-suggestions/{suggestion_id}/accept",
    response_model=RuleJson,
    status_code=201,
    responses=MAY_QUEUE,
)
async def accept_suggestion(call: Caller, suggestion_id: str) -> Response:
    """Makes the rule that is suggested, until it is revoked."""
    call.must_have_the_role(AddRule)
    rule = await suggestions.named(call.redis, call.team, call.visibility, suggestion_id)
    return await add_rule(call, rule)


@router.delete(
    "/rule-suggestions/{suggestion_id}", response_model=DismissedJson, responses=MAY_QUEUE
)
async def dismiss_suggestion(call: Caller, suggestion_id: str) -> Response:
    """Stops suggesting that rule, for everyone and for good."""
    call.must_have_the_role(DismissSuggestion)
    rule = await suggestions.named(call.redis, call.team, call.visibility, suggestion_id)
    await call.submit(DismissSuggestion(rule=rule))
    return reply({"dismissed": suggestion_id})


@router.get("/policies", response_model=list[PolicyJson])
async def list_policies(call: Caller) -> Response:
    """The policies in force, in their order, with their uses and what is left of each budget."""
    return reply(await policies.listed(call.redis, call.team, call.visibility))


def _environment(call: ApiCall) -> Environment:
    patterns = tuple(call.settings.never_auto)
    return Environment(never_auto=patterns, team=call.team, data_folder=str(home.folder()))


@router.post("/rule-tests/call", response_model=VerdictJson)
async def test_call(call: Caller, given: CallToTest) -> Response:
    """Says what a call does, and what policies and rules would make of it. It asks nothing."""
    given = given.model_copy(update={"project": call.credential.project or given.project})
    return reply(await trials.of_a_call(call.redis, _environment(call), call.visibility, given))


@router.post("/rule-tests/rule", response_model=ReplayJson)
async def test_rule(call: Caller, given: RuleToTest) -> Response:
    """Lists the past calls that a rule would have decided otherwise. It makes no rule."""
    return reply(await trials.of_a_rule(call.redis, _environment(call), call.visibility, given))


@router.post("/rule-tests/settings", response_model=ReplayJson)
async def test_settings(call: Caller, given: SettingsToTest) -> Response:
    """Lists the past calls that a file's policies would have decided otherwise."""
    call.actor.must_be_person("try policies")
    new = await asyncio.to_thread(loader.on_trial, given.settings, call.settings)
    current = _environment(call)
    env = replace(current, never_auto=tuple(new.never_auto), team=new.team)
    return reply(await policies.trial(call.redis, current, env, call.visibility, given.since))
