"""The History page, which searches and filters all decisions, and its CSV and ADR downloads."""

import time
from typing import Any
from urllib.parse import urlencode

from fastapi import Response

from decide.api import downloads
from decide.api.context import ApiCall
from decide.domain import times
from decide.domain.errors import BadInput
from decide.domain.model.kinds import AUTHORITIES, STATUSES
from decide.domain.validation import parse
from decide.store.access import visits
from decide.store.decisions import audits, overview, queries, without_you
from decide.web.pages import page_router
from decide.web.sessions import Visitor, full_page

router = page_router()

_FILTERS = (
    *("search", "status", "project", "requestor", "resolver", "authority", "rule", "label"),
    *("since", "until", "assignee", "urgency", "policy"),
)


def _filters_in_url(call: ApiCall) -> dict[str, str]:
    sent = call.request.query_params
    return {name: sent[name].strip() for name in _FILTERS if sent.get(name, "").strip()}


def _build_query(call: ApiCall, cursor: str | None = None) -> queries.Query:
    given = _filters_in_url(call)
    if given.get("status", "all").lower() not in (*STATUSES, "all"):
        raise BadInput("There is no such status. Choose one from the list, and press Find.")
    fields: dict[str, Any] = {"status": "all", "order": "newest", **given, "cursor": cursor}
    if "until" in given:
        fields["until"] = times.through(given["until"])
    if "label" in given:
        fields["label"] = [given["label"]]
    return parse(queries.Query, fields).with_canonical_names(call.team, call.actor.name)


@router.get("/history.csv")
async def download_audit(call: Visitor) -> Response:
    return await downloads.response(call, _build_query(call), "csv")


@router.get("/history.zip")
async def download_adrs(call: Visitor) -> Response:
    return await downloads.response(call, _build_query(call), "adr")


def _unknown_names(call: ApiCall, given: dict[str, str]) -> list[str]:
    """A hint for each name in the filters that is nearly a person's or a group's."""
    named = [given[field] for field in ("assignee", "resolver", "requestor") if field in given]
    unknown = (name for name in named if not (call.team.person(name) or call.team.is_group(name)))
    return [
        f"Nobody is called “{name}”. Did you mean {' or '.join(similar)}?"
        for name in unknown
        if (similar := call.team.similar_names(name))
    ]


async def _summaries(call: ApiCall, given: dict[str, str], query: queries.Query) -> dict[str, Any]:
    """What stands above the list on its first page, unless a filter narrows it otherwise."""
    values: dict[str, Any] = {}
    if given.keys() <= {"project", "since", "until"}:
        wanted = query.as_filter(time.time())
        values["overview"] = await overview.read(call.redis, call.team, call.visibility, wanted)
    if not given:
        values["groups"] = await without_you.groups(call.redis, call.team, call.visibility)
        values["last_visit"] = await visits.visit_history(call.redis, call.actor.name)
    return values


@router.get("/history")
async def history(call: Visitor, cursor: str | None = None) -> Response:
    given = _filters_in_url(call)
    people = [person.name for person in call.team.everyone()]
    values: dict[str, Any] = {
        "given": given,
        "statuses": STATUSES,
        "authorities": AUTHORITIES,
        "names": [*call.team.group_names, *people] if call.actor.is_person else [],
        "overview": None,
        "groups": [],
    }
    try:
        query = _build_query(call, cursor)
        page = await audits.page(call.redis, call.visibility, query)
    except BadInput as error:
        return await full_page(call, "history.html", error.status, problem=str(error), **values)
    if not cursor:
        values |= await _summaries(call, given, query)
    values["older"] = page["next_cursor"] and urlencode(given | {"cursor": page["next_cursor"]})
    values["hints"] = (
        _unknown_names(call, given) if call.actor.is_person and not page["items"] else []
    )
    return await full_page(call, "history.html", problem="", found=page, **values)
