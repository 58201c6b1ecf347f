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
from decide.domain.model.team import Visibility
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
"""Seconds of pause for each second that an update took, so that agents come first under load."""
_MAX_ROWS = 200
"""The most rows that a page may report, and the count above which old ones stop being updated."""


@dataclass
class _PageList:
    """The list as one open page shows it."""

    call: ApiCall
    view: View
    opened_at: float
    """When the page was loaded. Only urgent decisions since then are announced."""
    versions: dict[str, str]
    """The version of each row that the page has, by decision ID, oldest row first."""
    decisions: dict[str, Decision] = field(default_factory=dict)
    listed_ids: list[str] = field(default_factory=list)
    """The decisions in the view now. The page also keeps rows that have since left it."""
    navigation: dict[str, Any] = field(default_factory=dict)

    async def read(self) -> None:
        """Reads the view again, and each of its decisions that has changed."""
        client = self.call.redis
        visibility = self.call.visibility
        listing = await inbox_views.listing(client, self.view, visibility)
        # The visitor's own urgent decisions are announced whichever view is open.
        mine = listing
        if self.view != View("mine"):
            mine = await inbox_views.listing(client, View("mine"), visibility)
        revisions = await reader.revisions(client, [*self.versions, *listing.ids, *mine.ids])
        # Keep the cached decisions that are current. A decision's revision is its count of events.
        self.decisions = {
            decision_id: decision
            for decision_id, decision in self.decisions.items()
            if revisions.get(decision_id) == decision.events
        }
        self.decisions |= await reader.by_id(client, revisions.keys() - self.decisions.keys())
        self.listed_ids = listing.ids
        self.navigation = await inbox.list_navigation(self.call, self.view, listing)
        self.navigation["urgent"] = [
            decision
            for decision_id in mine.ids
            if (decision := self.decisions.get(decision_id)) and self._is_urgent(decision)
        ]

    def _is_urgent(self, decision: Decision) -> bool:
        return decision.urgency == "high" and decision.changed_at > self.opened_at

    async def changed_rows(self) -> list[rows.Row]:
        """The rows that the page lacks, or has in an older version."""
        self._forget_the_oldest()
        decision_ids = (*self.versions, *self.listed_ids)
        decisions = filter(None, map(self.decisions.get, decision_ids))
        ranked = await rows.rank_rows(self.call, decisions)
        changed = [row for row in ranked if self.versions.get(row.decision.id) != row.version]
        self.versions |= {row.decision.id: row.version for row in changed}
        return changed

    def gone(self) -> list[str]:
        """Forgets the rows whose decisions the visitor may no longer see, and returns their IDs."""
        decisions = ((name, self.decisions.get(name)) for name in self.versions)
        ids = [name for name, each in decisions if not (each and self.call.visibility.sees(each))]
        for decision_id in ids:
            del self.versions[decision_id]
        return ids

    def _forget_the_oldest(self) -> None:
        """Above `_MAX_ROWS`, stops updating rows that have left the view, settled ones first."""
        pending_ids = {
            decision.id for decision in self.decisions.values() if decision.status == "pending"
        }
        unlisted_ids = [
            decision_id for decision_id in self.versions if decision_id not in self.listed_ids
        ]
        unlisted_ids.sort(key=lambda decision_id: decision_id in pending_ids)
        too_many = max(len(self.versions) - _MAX_ROWS, 0)
        for decision_id in unlisted_ids[:too_many]:
            del self.versions[decision_id]


async def _stream_updates(
    call: ApiCall, page_list: _PageList | None
) -> AsyncIterator[dict[str, str]]:
    """Yields a message after each event or poll. A message with no change is a keep-alive."""
    position = ""  # In the event stream.
    visibility: Visibility | None = None  # As it was when the list was last read.
    previous_state = None
    try:
        while not call.service.watcher.closing:
            latest = await call.service.watcher.news_after(position, _POLL_INTERVAL)
            started = time.monotonic()
            await call.renew()  # The visitor's access may have ended or changed meanwhile.
            if page_list and (latest, call.visibility) != (position, visibility):
                await page_list.read()
            position = latest
            visibility = call.visibility
            navigation = page_list.navigation if page_list else {}
            state = await sessions.top_bar_values(call) | navigation
            values: dict[str, Any] = {"rows": [], "gone": [], "same": state == previous_state}
            if page_list:
                values["gone"] = page_list.gone()
                values["rows"] = await page_list.changed_rows()
                values |= {"view": page_list.view, "query": rows.view_query_string(page_list.view)}
            previous_state = state
            yield {"data": await render_template("changes.html", **state | values)}
            pause = (time.monotonic() - started) * _PAUSE_PER_SECOND_OF_WORK
            await asyncio.sleep(min(max(pause, _MIN_PAUSE), _POLL_INTERVAL))
    except (Unauthenticated, *OUTAGES):
        return  # The page connects again, and learns the cause then.


@router.get("/live")
async def live(request: Request, shown: str | None = None, since: float = 0) -> Response:
    """`shown` lists the page's rows, each as `ID:VERSION`. A page with no list leaves it out.

    `since` is when the page was loaded, in seconds since the epoch.
    """
    try:
        call = await sessions.signed_in(request)
    except Unauthenticated:
        return Response("event: signed-out\ndata: -\n\n", media_type="text/event-stream")
    if shown is None:
        return EventSourceResponse(_stream_updates(call, None))
    pairs = (entry.partition(":") for entry in shown.split(",")[:_MAX_ROWS] if entry)
    versions = {decision_id: version for decision_id, _, version in pairs}
    page_list = _PageList(call, rows.parse_view(call), since or time.time(), versions)
    return EventSourceResponse(_stream_updates(call, page_list))
