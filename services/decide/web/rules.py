"""The Rules page: lists, suggests and revokes standing rules, which allow or deny tool calls."""

from fastapi import Response

from decide.domain.errors import BadInput
from decide.domain.handlers.rule_making import AddRule, DismissSuggestion, RevokeRule
from decide.domain.model.rule_bodies import NewRule
from decide.domain.validation import parse
from decide.domain.views import effects
from decide.store.rules import listing, policies, suggestions
from decide.use_cases.submitting import submit
from decide.web import forms
from decide.web.pages import page_router, redirect
from decide.web.sessions import Visitor, full_page

router = page_router()


@router.get("/rules")
async def rules(call: Visitor, changed: str = "") -> Response:
    """`changed` is the rule that the visitor has just made or revoked."""
    listed = await listing.listed(call.redis, call.team, call.visibility, None, ended=True)
    return await full_page(
        call,
        "rules.html",
        active=[each for each in listed if each["status"] == "active"],
        ended=[each for each in listed if each["status"] != "active"],
        changed=next((each for each in listed if each["id"] == changed), None),
        operators_policies=await policies.listed(call.redis, call.team, call.visibility),
        suggested=await suggestions.hints(call.redis, call.team, call.visibility),
    )


@router.post("/rules")
async def answer_suggestion(call: Visitor) -> Response:
    given = await forms.read_fields(call.request)
    call.must_have_the_role(AddRule)
    if "decision" in given:  # An offer on the History page.
        offer = effects.first_offer_json(await call.find(given["decision"]))
        if offer is None:
            raise BadInput("No rule is offered for that call.")
        rule = parse(NewRule, offer)
    else:
        suggestion_id = given.get("suggestion", "")
        rule = await suggestions.named(call.redis, call.team, call.visibility, suggestion_id)
    if "dismiss" in given:
        await call.service.gateway.submit(call.actor, DismissSuggestion(rule=rule))
        return redirect("/rules")
    rule = parse(
        NewRule, dict(rule) | {"duration": forms.parse_duration(given.get("duration", ""))}
    )
    outcome = await submit(call.service.gateway, call.actor, AddRule(rule=rule), given.get("once"))
    return redirect(f"/rules?changed={outcome.receipt.rule_id}")


@router.post("/rules/{rule_id}/revoke")
async def revoke(call: Visitor, rule_id: str) -> Response:
    outcome = await call.service.gateway.submit(call.actor, RevokeRule(rule_id=rule_id))
    return redirect(f"/rules?changed={outcome.receipt.rule_id}")
