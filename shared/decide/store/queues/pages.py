"""Reads a stream a page at a time."""

import re
from collections.abc import Callable

from decide.domain.errors import BadInput
from decide.domain.views.schemas import Page, Row
from decide.store.archive import streams
from decide.store.server.client import Redis


def checked_entry_id(text: str, what: str) -> str:
    if not re.fullmatch(r"[0-9]{1,18}(-[0-9]{1,18})?", text):
        raise BadInput(f"{what} must be an ID that the service gave, like 1767225600000-0.")
    return text


async def page(
    client: Redis,
    key: str,
    limit: int,
    cursor: str | None,
    row: Callable[[str, dict[str, str]], Row],
) -> Page[Row]:
    """One page of a stream's entries, newest first, each turned into a row."""
    if cursor and not checked_entry_id(cursor, "The cursor").strip("0-"):
        raise BadInput("Nothing comes before that cursor.")
    entries, total = await streams.newest_first(client, key, cursor, limit + 1)
    return {
        "items": [row(*entry) for entry in entries[:limit]],
        "next_cursor": entries[limit - 1][0] if len(entries) > limit else None,
        "total": total,
    }
