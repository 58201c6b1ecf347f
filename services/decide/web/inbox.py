"""The inbox page: a ranked list of decisions, beside a pane that shows one of them in full."""

from dataclasses import replace
from typing import Any, NamedTuple

from fastapi import Response

from decide.api.context import ApiCall
from decide.api.routes.attachments import file_response
from decide.domain import limits
from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision
from decide.domain.model.team import Visibility
from decide.store.decisions import inbox_views, reader, related
from decide.store.decisions.inbox_views import Listing, View
from decide.store.rules import listing as rule_listing
from decide.store.rules import suggestions
from decide.store.server.client import Redis
from decide.store.server.connection import now
from decide.use_cases import waiting_calls
from decide.web import news, picking, rows
from decide.web.forms import Draft
from decide.web.pages import page, page_router
from decide.web.second_step import Step
from decide.web.sessions import Visitor, csrf_token, full_page

router = page_router()


class FormState(NamedTuple):
    """What the pane shows after one of its forms was sent."""

    draft: Draft = Draft()
    """The answer that was typed, to fill the form in again."""
    comment: str = ""
    """The comment that was typed."""
    step: Step | None = None
    """A confirmation that the answer still needs."""
    problem: str = ""
    """Why the form was refused."""
    result: str = ""
    """What the form did."""


def wants_only_the_pane(call: ApiCall) -> bool:
    """Whether the request comes from the inbox's script, which has the rest of the page."""
    return call.request.headers.get("decide-part") == "pane"


async def list_navigation(call: ApiCall, view: View, listing: Listing) -> dict[str, Any]:
    """What the list shows besides its rows: the views with their counts, and the next page."""
    next_page = listing.next_page and rows.view_query_string(replace(view, after=listing.next_page))
    return {"counts": await inbox_views.counts(call.redis, call.visibility), "next_page": next_page}


async def reversal_values(
    redis: Redis, visibility: Visibility, decision: Decision
) -> dict[str, Any]:
    """Its last reversal, and the impact of reversing it or, if it is a proposal, its target."""
    attempts = decision.lineage.reversals
    reverses = decision.lineage.reverses if decision.status == "pending" else None
    reversed_decision = await reader.get(redis, reverses) if reverses else None
    return {
        "last_reversal": await reader.get(redis, attempts[-1]) if attempts else None,
        "impact": await related.impact(redis, visibility, reversed_decision or decision),
    }


async def _load_pane_values(call: ApiCall, decision: Decision) -> dict[str, Any]:
    """The variables of `pane.html`, in which `d` is the decision."""
    redis = call.redis
    visibility = call.visibility
    with_its_reversals = await related.chain(redis, decision)
    stored_events = await related.happened(redis, decision)
    timeline = await related.timeline(redis, decision, stored_events)
    rule_ids = [*(decision.answer.rules if decision.answer else ()), *decision.made_rules]
    similar = await related.similar(redis, visibility, decision) if decision.is_open else []
    return {
        "d": decision,
        "is_outsider": not visibility.sees_project(decision.place.project),
        "offers": await waiting_calls.offers(redis, call.team, visibility, decision),
        "identical": await inbox_views.identical(redis, decision, limits.ANSWERED_AT_ONCE),
        "rules": await rule_listing.by_id(redis, call.team, visibility, rule_ids),
        "shows_reversal_form": "reverse" in call.request.query_params,
        "in_force": with_its_reversals[-1],
        "chain": with_its_reversals,
        "work_by_id": (await call.service.graph.current()).nodes,
        "colleagues": picking.choices(call.team, decision.place.project),
        **await reversal_values(redis, visibility, decision),
        "similar": similar,
        "events": [row for row in timeline if row["actor"] != "notifier"],
        "deliveries": [row for row in timeline if row["actor"] == "notifier"],
        "news": news.latest_news(decision, stored_events, call.actor),
    }


def _first_to_show(decisions: list[Decision], person: Actor) -> Decision | None:
    """The first decision that awaits this person, or else the first of all."""
    awaiting = [decision for decision in decisions if decision.awaits(person)]
    return next(iter(awaiting or decisions), None)


async def render(
    call: ApiCall, chosen: Decision | None, form: FormState | None = None, status: int = 200
) -> Response:
    """The inbox, with the chosen decision in its pane."""
    view = rows.parse_view(call)
    values = (form or FormState())._asdict() | {"view": view, "query": rows.view_query_string(view)}
    if chosen and wants_only_the_pane(call):
        values |= await _load_pane_values(call, chosen)
        csrf = await csrf_token(call.request)
        return await page("pane.html", status, me=call.actor, csrf=csrf, **values)
    values["rendered_at"] = await now(call.redis)
    listing = await inbox_views.listing(call.redis, view, call.visibility)
    by_id = await reader.by_id(call.redis, listing.ids)
    ranked = await rows.rank_rows(call, [*by_id.values(), *filter(None, [chosen])])
    shown = chosen or _first_to_show([row.decision for row in ranked], call.actor)
    values |= await _load_pane_values(call, shown) if shown else {"d": None}
    values |= await list_navigation(call, view, listing)
    values["suggested"] = []
    if call.actor.is_person:
        values["suggested"] = await suggestions.hints(call.redis, call.team, call.visibility)
    return await full_page(
        call, "inbox.html", status, rows=ranked, has_chosen=bool(chosen), **values
    )


@router.get("/")
async def inbox(call: Visitor) -> Response:
    return await render(call, None)


@router.get("/d/{decision_id}/files/{attachment_id}")
async def attachment(call: Visitor, decision_id: str, attachment_id: str) -> Response:
    return await file_response(await call.find(decision_id), attachment_id)


@router.get("/d/{decision_id}")
async def one_decision(call: Visitor, decision_id: str) -> Response:
    return await render(call, await call.find(decision_id))
