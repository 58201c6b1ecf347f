"""Building blocks for operations, which are written once for the sync and async clients.

An operation is a generator that does no I/O with the service itself. It yields a step: an HTTP
`Call`, a number of seconds to sleep, or a blocking function. The client in `clients.py` performs
the step, and then sends its result into the generator or throws its exception there.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Mapping
from typing import Any, TypeVar
from urllib.parse import quote

from decide.client.results import Rows
from decide.client.transport import Call
from decide.domain import limits, times
from decide.domain.errors import BadInput

T = TypeVar("T")

Step = Call | float | Callable[[], object]

Steps = Generator[Step, Any, T]

OptionLike = str | Mapping[str, Any]

Duration = float | str


def seconds(duration: Duration | None) -> float:
    """A duration like `90` or `"2h"` in seconds. None is no limit."""
    if duration is None:
        return math.inf
    return times.duration(duration) if isinstance(duration, str) else duration


def is_interruption(error: BaseException) -> bool:
    """Whether the error is Ctrl-C, an exit or a cancelled task. Clean-up steps may follow those."""
    return not isinstance(error, Exception | GeneratorExit)


def segment(text: str, what: str = "ID") -> str:
    """Escapes a user's text for use as one segment of a URL path. `what` names it in errors."""
    if not text.strip(" ."):
        raise BadInput(f"The {what} is empty.")
    return quote(text.strip()[:1000], safe="", errors="replace")


def decision_path(decision_id: str, action: str = "") -> str:
    """The path of a decision, or of one of its routes."""
    path = f"/v1/decisions/{segment(decision_id)}"
    return f"{path}/{action}" if action else path


def as_list(values: Any) -> list[Any]:
    """One value or several, as a list. A lone string is one value, not a sequence of letters."""
    return [values] if isinstance(values, str | int) else list(values)


def fetch_pages(path: str, limit: int, query: Mapping[str, Any] | None = None) -> Steps[Rows[Any]]:
    """Fetches a list page by page, up to `limit` rows. A limit of 0 fetches all."""
    rows: Rows[Any] = Rows()
    cursor = None
    while True:
        size = min(limit - len(rows), limits.PAGE_ROWS) if limit else limits.PAGE_ROWS
        page = yield Call("GET", path, {**(query or {}), "limit": size, "cursor": cursor})
        rows += page["items"]
        cursor = page["next_cursor"]
        rows.more = cursor is not None
        rows.total = page["total"] if rows.more else len(rows)
        if cursor is None or len(rows) == limit:
            return rows
