"""The inbox page: a ranked list of decisions, beside a pane that shows one of them in full."""

from dataclasses import replace
from typing import Any

from fastapi import Response

from decide.api.context import ApiCall
from decide.domain import limits
from decide.domain.model.decision import Decision
from decide.store.decisions import inbox_views, reader, related
from decide.store.decisions.inbox_views import Listing, View
from decide.store.rules import listing as rule_listing
from decide.store.rules import suggestions
from decide.store.server.connection import now
from decide.use_cases import waiting_calls
from decide.web import news, rows
from decide.web.forms import Draft
from decide.web.pages import page, page_router
from decide.web.sessions import Visitor, csrf_token, full_page

router = page_router()

_PANE_DEFAULTS = {"draft": Draft(), "step": None, "problem": "", "result": "", "comment": ""}


def wants_only_the_pane(call: ApiCall) -> bool:
    """Whether the request comes from the inbox's script, which has the rest of the page."""
    return call.request.headers.get("decide-part") == "pane"


async def list_navigation(call: ApiCall, view: View, listing: Listing) -> dict[str, Any]:
    """What the list shows besides its rows: the views with their counts, and the next page."""
    next_page = listing.next_page and rows.view_query_string(replace(view, after=listing.next_page))
    return {"counts": await inbox_views.counts(call.redis, call.visibility), "next_page": next_page}


async def _load_pane_values(call: ApiCall, decision: Decision) -> dict[str, Any]:
    chain = await related.chain(call.redis, decision)
    happened = await related.happened(call.redis, decision)
    events = await related.timeline(call.redis, decision, happened)
    rules = [
        *(decision.answer.rules if decision.answer else ()),
        *decision.made_rules,
    ]
    return {
        "d": decision,
        "is_outsider": not call.visibility.sees_project(decision.place.project),
        "offers": await waiting_calls.offers(call.redis, call.team, call.visibility, decision),
        "identical": await inbox_views.identical(call.redis, decision, limits.ANSWERED_AT_ONCE),
        "rules": await rule_listing.by_id(call.redis, call.team, call.visibility, rules),
        "reversing": "reverse" in call.request.query_params,
        "standing": chain[-1],
        "chain": chain,
        "beads": (await call.service.graph.current()).nodes,
        "impact": await related.impact(call.redis, call.visibility, decision),
        "similar": await related.similar(call.redis, call.visibility, decision)
        if decision.is_open
        else [],
        "events": [each for each in events if each["actor"] != "notifier"],
        "deliveries": [each for each in events if each["actor"] == "notifier"],
        "news": news.latest_news(decision, happened, call.actor),
    }


async def render(
    call: ApiCall, chosen: Decision | None, status: int = 200, **pane: Any
) -> Response:
    """The inbox, with the chosen decision open, or else the first that awaits this person."""
    view = rows.parse_view(call)
    values = _PANE_DEFAULTS | pane | {"view": view, "query": rows.view_query_string(view)}
    if chosen and wants_only_the_pane(call):
        values |= await _load_pane_values(call, chosen)
        csrf = await csrf_token(call.request)
        return await page("pane.html", status, me=call.actor, csrf=csrf, **values)
    values["opened_at"] = await now(call.redis)
    listing = await inbox_views.listing(call.redis, view, call.visibility)
    found = await reader.by_id(call.redis, listing.ids)
    listed = await rows.rank_rows(call, [*found.values(), *filter(None, [chosen])])
    decisions = [row.decision for row in listed]
    candidates = [each for each in decisions if each.awaits(call.actor)] or decisions
    decision = chosen or next(iter(candidates), None)
    values |= await _load_pane_values(call, decision) if decision else {"d": None}
    values |= await list_navigation(call, view, listing)
    values["suggested"] = (
        await suggestions.hints(call.redis, call.team, call.visibility)
        if call.actor.is_person
        else []
    )
    return await full_page(call, "inbox.html", status, rows=listed, opened=bool(chosen), **values)


@router.get("/")
async def inbox(call: Visitor) -> Response:
    return await render(call, None)


@router.get("/d/{decision_id}")
async def one_decision(call: Visitor, decision_id: str) -> Response:
    return await render(call, await call.find(decision_id))
