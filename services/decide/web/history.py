"""Every decision, searched and filtered. The URL holds the whole query."""

from datetime import date, timedelta
from typing import Any
from urllib.parse import urlencode

from fastapi import Response

from decide.domain.errors import BadInput
from decide.domain.model.kinds import AUTHORITIES, STATUSES
from decide.domain.validation import parse
from decide.store.decisions import queries, without_you
from decide.web.pages import page_router
from decide.web.sessions import Visitor, framed

router = page_router()

_FILTERS = (
    *("search", "status", "project", "requestor", "resolver", "authority", "rule", "label"),
    *("since", "until"),
)


def _query(given: dict[str, str], cursor: str | None) -> queries.Query:
    if given.get("status", "all").lower() not in (*STATUSES, "all"):
        raise BadInput("There is no such status. Choose one from the list, and press Find.")
    fields = {"status": "all", "order": "newest", **given, "cursor": cursor}
    try:
        # People who pick a last day mean the whole of it.
        fields["until"] = str(date.fromisoformat(given.get("until", "")) + timedelta(days=1))
    except (ValueError, OverflowError):
        fields["until"] = given.get("until")
    return parse(queries.Query, fields | {"label": [given["label"]] if "label" in given else []})


@router.get("/history")
async def history(call: Visitor, cursor: str | None = None) -> Response:
    sent = call.request.query_params
    given = {name: sent[name].strip() for name in _FILTERS if sent.get(name, "").strip()}
    values: dict[str, Any] = {
        "given": given,
        "statuses": STATUSES,
        "found": None,
        "older": None,
        "problem": "",
    }
    values["authorities"] = AUTHORITIES
    values["groups"] = [] if given or cursor else await without_you.groups(call.redis)
    try:
        found = await queries.matching(call.redis, _query(given, cursor))
    except BadInput as error:
        return await framed(call, "history.html", error.status, **values | {"problem": str(error)})
    older = found["next_cursor"] and urlencode(given | {"cursor": found["next_cursor"]})
    return await framed(call, "history.html", 200, **values | {"found": found, "older": older})
