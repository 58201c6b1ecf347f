"""Server-sent events, kept as bytes so that those which pass through stay as they are."""

import re
from collections.abc import AsyncIterator

from aiohttp import ClientResponse

_END_OF_EVENT = re.compile(rb"\r\n\r\n|\n\n|\r\r")


def is_stream(response: ClientResponse) -> bool:
    return response.content_type == "text/event-stream"


async def events(response: ClientResponse) -> AsyncIterator[bytes]:
    """Yields each event as soon as it is whole, with the blank line that ends it."""
    unsent = bytearray()
    async for chunk in response.content.iter_any():
        searched = max(len(unsent) - 3, 0)
        unsent += chunk
        while end := _END_OF_EVENT.search(unsent, searched):
            yield bytes(unsent[: end.end()])
            del unsent[: end.end()]
            searched = 0


def field(event: bytes, name: bytes) -> bytes:
    """The value of a field such as `data` or `id`. It is empty if the event has none."""
    lines = (line.partition(b":") for line in event.splitlines())
    return b"\n".join(value.removeprefix(b" ") for key, _, value in lines if key == name)


def with_data(event: bytes, data: bytes) -> bytes:
    others = [line for line in event.splitlines() if line and not line.startswith(b"data:")]
    return b"\n".join([*others, b"data: " + data]) + b"\n\n"
