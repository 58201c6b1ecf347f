"""Streams events to one caller, as server-sent events."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from functools import lru_cache

from fastapi import Response
from pydantic_core import to_json
from sse_starlette import EventSourceResponse, ServerSentEvent

from decide.api.context import ApiCall
from decide.domain.errors import Unauthenticated
from decide.domain.views import as_json
from decide.store import keys
from decide.store.archive import streams
from decide.store.decisions import reader
from decide.store.queues import event_stream, pages
from decide.store.server.connection import OUTAGES

_RECHECK_ACCESS = 1.0
_BATCH = 200

_batch_lock = asyncio.Lock()
"""Only one stream reads at a time, so that a hundred streams slow other requests as one does."""


@lru_cache(maxsize=10_000)
def _frame(entry_id: str, stored: str) -> tuple[str, bytes]:
    """An event's decision ID and its SSE frame. Both are empty if the entry is malformed."""
    if (event := event_stream.parsed({"json": stored})) is None:
        return "", b""
    data = to_json(as_json.event_json(event)).decode()
    return event.decision_id, ServerSentEvent(data, event=event.name, id=entry_id).encode()


async def _next_batch(call: ApiCall, position: str) -> tuple[bytes, str]:
    """The events that the caller may see, and the position to go on from."""
    entries = await streams.oldest_first(call.redis, keys.EVENTS, position, _BATCH)
    frames = [_frame(name, fields.get("json", "")) for name, fields in entries]
    hidden = await reader.hidden_among(call.redis, call.visibility, (name for name, _ in frames))
    visible = b"".join(frame for name, frame in frames if name not in hidden)
    return visible, entries[-1][0] if entries else position


async def response(call: ApiCall, last_event_id: str | None) -> Response:
    """The events after an ID, or from now. Each has its kind as its SSE name."""
    start = last_event_id or await event_stream.latest_position(call.redis)
    pages.checked_entry_id(start, "Last-Event-ID")
    await streams.oldest_first(call.redis, keys.EVENTS, start, 1)  # Refuses if the archive is down.

    async def stream() -> AsyncIterator[bytes]:
        position = start
        watcher = call.service.watcher
        # On these errors the stream just ends. The client reconnects, and gets the error then.
        with contextlib.suppress(Unauthenticated, *OUTAGES):
            while not watcher.closing:
                news = watcher.news
                before = position
                await call.renew()
                async with _batch_lock:
                    frames, position = await _next_batch(call, position)
                if frames:
                    yield frames
                if position == before:
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(news.wait(), _RECHECK_ACCESS)

    return EventSourceResponse(stream())
