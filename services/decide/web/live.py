"""Keeps an open page up to date: a stream of the rows and counts that have changed, as HTML."""

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from fastapi import Request, Response
from sse_starlette import EventSourceResponse

from decide.api.context import ApiCall
from decide.domain.errors import Unauthenticated
from decide.domain.model.decision import Decision
from decide.store.decisions import inbox_views, reader
from decide.store.decisions.inbox_views import View
from decide.store.server.connection import OUTAGES
from decide.web import inbox, rows, sessions
from decide.web.pages import page_router, rendered

router = page_router()

_LOOK_EVERY = 2.0
"""Seconds between looks for what has no event, such as an agent that starts to wait."""
_REST = 0.2
"""The fewest seconds between two updates, however many events there are."""
_REST_PER_SECOND_OF_WORK = 20
"""Makes pages update less often while the service is busy, so that agents come first."""
_MAX_ROWS = 200


@dataclass
class _List:
    """The list as one open page shows it."""

    call: ApiCall
    view: View
    opened_at: float
    versions: dict[str, str]
    """The version of each row that the page has."""
    decisions: dict[str, Decision] = field(default_factory=dict)
    listed: list[str] = field(default_factory=list)
    around: dict[str, Any] = field(default_factory=dict)

    async def read(self) -> None:
        """Reads the view again, and each of its decisions that has changed."""
        client = self.call.redis
        visibility = self.call.visibility
        listing = await inbox_views.listing(client, self.view, visibility)
        mine = listing
        if self.view != View("mine"):
            mine = await inbox_views.listing(client, View("mine"), visibility)
        revisions = await reader.revisions(client, [*self.versions, *listing.ids, *mine.ids])
        self.decisions = {
            name: each
            for name, each in self.decisions.items()
            if revisions.get(name) == each.events
        }
        self.decisions |= await reader.by_id(client, revisions.keys() - self.decisions.keys())
        self.listed = listing.ids
        self.around = await inbox.around_the_rows(self.call, self.view, listing)
        self.around["urgent"] = [
            each
            for name in mine.ids
            if (each := self.decisions.get(name)) and self._is_urgent(each)
        ]

    def _is_urgent(self, decision: Decision) -> bool:
        return decision.urgency == "high" and decision.changed_at > self.opened_at

    async def changed_rows(self) -> list[rows.Row]:
        """The rows that the page lacks, or has in an older version."""
        self._forget_the_oldest()
        shown = (self.decisions.get(name) for name in (*self.versions, *self.listed))
        ranked = await rows.ranked(self.call, filter(None, shown))
        changed = [row for row in ranked if self.versions.get(row.decision.id) != row.version]
        self.versions |= {row.decision.id: row.version for row in changed}
        return changed

    def _forget_the_oldest(self) -> None:
        """Stops following rows that have left the view once there are too many, settled first."""
        pending = {name for name, each in self.decisions.items() if each.status == "pending"}
        left = [name for name in self.versions if name not in self.listed]
        too_many = max(len(self.versions) - _MAX_ROWS, 0)
        for name in sorted(left, key=lambda name: name in pending)[:too_many]:
            del self.versions[name]


async def _updates(call: ApiCall, shown: _List | None) -> AsyncIterator[dict[str, str]]:
    """A message after each look. One with no change shows that the connection is alive."""
    position = ""
    visibility = call.visibility
    before = None
    try:
        while not call.service.watcher.closing:
            latest = await call.service.watcher.news_after(position, _LOOK_EVERY)
            started = time.monotonic()
            await call.renew()
            if shown and (latest, call.visibility) != (position, visibility):
                await shown.read()
            position = latest
            visibility = call.visibility
            state = await sessions.bar(call) | (shown.around if shown else {})
            values: dict[str, Any] = {"rows": [], "same": state == before}
            if shown:
                values["rows"] = await shown.changed_rows()
                values |= {"view": shown.view, "query": rows.query_of(shown.view)}
            before = state
            yield {"data": await rendered("changes.html", **state | values)}
            rest = (time.monotonic() - started) * _REST_PER_SECOND_OF_WORK
            await asyncio.sleep(min(max(rest, _REST), _LOOK_EVERY))
    except (Unauthenticated, *OUTAGES):
        return  # The page connects again, and learns the cause then.


@router.get("/live")
async def live(request: Request, shown: str | None = None, since: float = 0) -> Response:
    """`shown` lists the page's rows, each as `ID:VERSION`. A page with no list leaves it out."""
    try:
        call = await sessions.signed_in(request)
    except Unauthenticated:
        return Response("event: signed-out\ndata: -\n\n", media_type="text/event-stream")
    if shown is None:
        return EventSourceResponse(_updates(call, None))
    pairs = (each.partition(":") for each in shown.split(",")[:_MAX_ROWS] if each)
    versions = {name: version for name, _, version in pairs}
    page_list = _List(call, rows.view_of(call), since or time.time(), versions)
    return EventSourceResponse(_updates(call, page_list))
