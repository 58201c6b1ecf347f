"""Keeps an open page up to date, by streaming changed rows and counts as server-sent events."""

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
from decide.web.pages import page_router, render_template

router = page_router()

_POLL_INTERVAL = 2.0
"""Seconds between polls for changes that emit no event, such as an agent starting to wait."""
_MIN_PAUSE = 0.2
"""The fewest seconds between two updates, however many events there are."""
_PAUSE_PER_SECOND_OF_WORK = 20
"""Makes pages update less often while the service is busy, so that agents come first."""
_MAX_ROWS = 200


@dataclass
class _PageList:
    """The list as one open page shows it."""

    call: ApiCall
    view: View
    opened_at: float
    versions: dict[str, str]
    """The version of each row that the page has."""
    decisions: dict[str, Decision] = field(default_factory=dict)
    listed: list[str] = field(default_factory=list)
    navigation: dict[str, Any] = field(default_factory=dict)

    async def read(self) -> None:
        """Reads the view again, and each of its decisions that has changed."""
        client = self.call.redis
        visibility = self.call.visibility
        listing = await inbox_views.listing(client, self.view, visibility)
        mine = listing
        if self.view != View("mine"):
            mine = await inbox_views.listing(client, View("mine"), visibility)
        revisions = await reader.revisions(client, [*self.versions, *listing.ids, *mine.ids])
        # Keep the cached decisions that are current. A decision's revision is its count of events.
        self.decisions = {
            decision_id: each
            for decision_id, each in self.decisions.items()
            if revisions.get(decision_id) == each.events
        }
        self.decisions |= await reader.by_id(client, revisions.keys() - self.decisions.keys())
        self.listed = listing.ids
        self.navigation = await inbox.list_navigation(self.call, self.view, listing)
        self.navigation["urgent"] = [
            each
            for decision_id in mine.ids
            if (each := self.decisions.get(decision_id)) and self._is_urgent(each)
        ]

    def _is_urgent(self, decision: Decision) -> bool:
        return decision.urgency == "high" and decision.changed_at > self.opened_at

    async def changed_rows(self) -> list[rows.Row]:
        """The rows that the page lacks, or has in an older version."""
        self._forget_the_oldest()
        shown = (self.decisions.get(name) for name in (*self.versions, *self.listed))
        ranked = await rows.rank_rows(self.call, filter(None, shown))
        changed = [row for row in ranked if self.versions.get(row.decision.id) != row.version]
        self.versions |= {row.decision.id: row.version for row in changed}
        return changed

    def _forget_the_oldest(self) -> None:
        """Above `_MAX_ROWS`, stops updating rows that have left the view, settled ones first."""
        pending = {name for name, each in self.decisions.items() if each.status == "pending"}
        left = [name for name in self.versions if name not in self.listed]
        too_many = max(len(self.versions) - _MAX_ROWS, 0)
        for name in sorted(left, key=lambda name: name in pending)[:too_many]:
            del self.versions[name]


async def _stream_updates(call: ApiCall, shown: _PageList | None) -> AsyncIterator[dict[str, str]]:
    """Yields a message after each event or poll. A message with no change is a keep-alive."""
    position = ""
    visibility = call.visibility
    previous_state = None
    try:
        while not call.service.watcher.closing:
            latest = await call.service.watcher.news_after(position, _POLL_INTERVAL)
            started = time.monotonic()
            await call.renew()
            if shown and (latest, call.visibility) != (position, visibility):
                await shown.read()
            position = latest
            visibility = call.visibility
            state = await sessions.top_bar_values(call) | (shown.navigation if shown else {})
            values: dict[str, Any] = {"rows": [], "same": state == previous_state}
            if shown:
                values["rows"] = await shown.changed_rows()
                values |= {"view": shown.view, "query": rows.view_query_string(shown.view)}
            previous_state = state
            yield {"data": await render_template("changes.html", **state | values)}
            pause = (time.monotonic() - started) * _PAUSE_PER_SECOND_OF_WORK
            await asyncio.sleep(min(max(pause, _MIN_PAUSE), _POLL_INTERVAL))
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
        return EventSourceResponse(_stream_updates(call, None))
    pairs = (each.partition(":") for each in shown.split(",")[:_MAX_ROWS] if each)
    versions = {name: version for name, _, version in pairs}
    page_list = _PageList(call, rows.parse_view(call), since or time.time(), versions)
    return EventSourceResponse(_stream_updates(call, page_list))
