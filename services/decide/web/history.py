"""The History page, which searches and filters all decisions, and its CSV and ADR downloads."""

from typing import Any
from urllib.parse import urlencode

from fastapi import Response

from decide.api import downloads
from decide.api.context import ApiCall
from decide.domain import times
from decide.domain.errors import BadInput
from decide.domain.model.kinds import AUTHORITIES, STATUSES
from decide.domain.validation import parse
from decide.store.decisions import queries, without_you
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


@router.get("/history")
async def history(call: Visitor, cursor: str | None = None) -> Response:
    given = _filters_in_url(call)
    values: dict[str, Any] = {
        "given": given,
        "statuses": STATUSES,
        "found": None,
        "older": None,
        "problem": "",
    }
    values["authorities"] = AUTHORITIES
    values["groups"] = (
        [] if given or cursor else await without_you.groups(call.redis, call.team, call.visibility)
    )
    try:
        page = await queries.matching(call.redis, call.visibility, _build_query(call, cursor))
    except BadInput as error:
        return await full_page(
            call, "history.html", error.status, **values | {"problem": str(error)}
        )
    older = page["next_cursor"] and urlencode(given | {"cursor": page["next_cursor"]})
    return await full_page(call, "history.html", 200, **values | {"found": page, "older": older})
