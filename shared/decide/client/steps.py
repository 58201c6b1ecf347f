"""What operations are made of, so that each is written once for both clients.

An operation is a generator. It yields a call, seconds to pause or a function that blocks, and is
sent the result or thrown the error. `clients.py` drives it, blocking or not.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Mapping
from typing import Any, TypeVar
from urllib.parse import quote

from decide.client.transport import Call
from decide.domain import limits, times
from decide.domain.errors import BadInput

T = TypeVar("T")

Step = Call | float | Callable[[], object]

Steps = Generator[Step, Any, T]

OptionLike = str | Mapping[str, Any]

Duration = float | str


class Decision(dict[str, Any]):
    """The record of docs/api.md. Each key is also an attribute."""

    id: str
    status: str
    question: str
    answer: str | None
    approved: bool | None
    chosen_index: int
    rationale: str | None
    resolved_by: str | None

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Rows(list[T]):
    more = False
    """Whether the limit cut the list."""
    total: int | None = None


def seconds(duration: Duration | None) -> float:
    if duration is None:
        return math.inf
    return times.duration(duration) if isinstance(duration, str) else duration


def segment(text: str, what: str = "ID") -> str:
    if not text.strip(" ."):
        raise BadInput(f"The {what} is empty.")
    return quote(text.strip()[:1000], safe="", errors="replace")


def about(decision_id: str, action: str = "") -> str:
    return f"/v1/decisions/{segment(decision_id)}" + (f"/{action}" if action else "")


def many(values: Any) -> list[Any]:
    """A lone string is one value, not a sequence of letters."""
    return [values] if isinstance(values, str | int) else list(values)


def pages(path: str, limit: int, query: Mapping[str, Any] | None = None) -> Steps[Rows[Any]]:
    rows: Rows[Any] = Rows()
    cursor = None
    while True:
        size = min(limit - len(rows), limits.PAGE_ROWS) if limit else limits.PAGE_ROWS
        page = yield Call("GET", path, {**(query or {}), "limit": size, "cursor": cursor})
        rows += page["items"]
        cursor = page["next_cursor"]
        rows.more, rows.total = cursor is not None, page["total"] if cursor else len(rows)
        if cursor is None or len(rows) == limit:
            return rows
