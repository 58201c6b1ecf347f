"""Streams events to one caller, as server-sent events."""

from collections.abc import AsyncIterator

from fastapi import Response
from pydantic_core import to_json
from sse_starlette import EventSourceResponse

from decide.api.context import Call
from decide.domain.errors import Unauthenticated
from decide.domain.views import as_json
from decide.store.decisions import reader
from decide.store.queues import event_stream, pages
from decide.store.server.connection import OUTAGES

_RECHECK_ACCESS = 1.0


async def response(call: Call, last_event_id: str | None) -> Response:
    """The events after an ID, or from now. Each has its kind as its SSE name."""
    start = last_event_id or await event_stream.latest_position(call.redis)
    after = pages.checked_entry_id(start, "Last-Event-ID")

    async def stream() -> AsyncIterator[dict[str, str]]:
        try:
            async for batch in call.service.watcher.follow(after, _RECHECK_ACCESS):
                await call.renew()
                ids = (event.decision_id for _, event in batch)
                hidden = await reader.hidden_among(call.redis, call.sight, ids)
                for entry_id, event in batch:
                    if event.decision_id in hidden:
                        continue
                    data = to_json(as_json.event_json(event)).decode()
                    yield {"id": entry_id, "event": event.name, "data": data}
        except (Unauthenticated, *OUTAGES):
            return  # The client reconnects with its last ID, and learns the cause then.

    return EventSourceResponse(stream())
