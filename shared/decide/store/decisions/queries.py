"""Finds decisions through the indexes, a page at a time."""

import re
from collections.abc import AsyncIterator, Mapping
from typing import Annotated, Literal

from pydantic import Field

from decide.domain import limits, times
from decide.domain.errors import BadInput, NotFound
from decide.domain.model.decision import ID_LENGTH, ID_PREFIX, Decision
from decide.domain.model.kinds import URGENCIES, Status, Urgency
from decide.domain.model.names import address
from decide.domain.model.question import AnyCase
from decide.domain.text import folded, shorten
from decide.domain.validation import Input
from decide.domain.views import as_json
from decide.domain.views.schemas import DashboardJson, DecisionJson, Page
from decide.store.decisions import indexes, records
from decide.store.server.connection import Redis, now

_STRIDE = 200
"""Members read in one step of a filtered walk. Other requests are served between steps."""
_DASHBOARD_ROWS, _DASHBOARD_RECENT = 20, 5
_SETTLED_LABELS = ("decision:", "chosen:", "resolved_by:")


class Paging(Input):
    limit: int = Field(50, ge=1, le=limits.PAGE_ROWS)
    cursor: str | None = Field(None, max_length=300)


class Query(Paging):
    status: Annotated[Status | Literal["all"], AnyCase] | None = None
    urgency: Annotated[Urgency, AnyCase] | None = None
    requestor: str | None = None
    resolver: str | None = None
    project: str | None = None
    blocker: str | None = None
    blocking: bool = False
    label: list[str] = Field([], max_length=limits.LABELS)
    since: str | None = None
    until: str | None = None
    search: str | None = Field(None, max_length=limits.QUESTION_CHARS)
    order: Literal["oldest", "newest"] | None = None

    @property
    def scope(self) -> str:
        """Pending decisions, unless the query could only be meant for others."""
        by_ending = any(label.startswith(_SETTLED_LABELS) for label in self.label)
        wider = self.search or self.resolver or by_ending
        return self.status or ("all" if wider else "pending")

    def sets(self) -> list[str]:
        labels = {
            "urgency": None if self.scope == "pending" else self.urgency,
            "requested_by": self.requestor and address(self.requestor),
            "resolved_by": self.resolver and address(self.resolver),
        }
        found = [indexes.label(f"{name}:{value}") for name, value in labels.items() if value]
        found += map(indexes.label, self.label)
        if self.scope == "pending" and self.urgency:
            found.append(indexes.pending(self.urgency))
        elif self.scope != "all":
            found.append(indexes.status(self.scope))
        found += [indexes.project(self.project)] if self.project else []
        found += [indexes.work(self.blocker)] if self.blocker else []
        found += [indexes.BLOCKING] if self.blocking else []
        return found or [indexes.EVERYTHING]


def _missing(part: str) -> NotFound:
    return NotFound(f"There is no decision {shorten(part, 60)!r}. See `decide list --all`.")


async def full_id(client: Redis, part: str) -> str:
    """The ID of which `part` is the whole, a unique prefix or a unique suffix."""
    # In Beads the same decision has its database's prefix.
    part = re.sub(
        r"^[\w-]+?-dec-(\w{6})(?:-\d)?(?:-epic)?$", rf"{ID_PREFIX}\1", part.strip().lower()[:200]
    )
    short = part.removeprefix("hq-").removeprefix("dec-").removeprefix("-")
    found: set[str] = set()
    if part == ID_PREFIX + short and len(short) == ID_LENGTH and short.isalnum():
        return part  # Whoever uses it finds out whether it exists.
    if short.isascii() and short.isalnum():
        starting = await client.zrangebylex(indexes.IDS, f"[{short}", f"[{short}~", 0, 6)
        found.update(starting)
        if short == part:
            tail = short[::-1]
            ending = await client.zrangebylex(indexes.IDS_REVERSED, f"[{tail}", f"[{tail}~", 0, 6)
            found.update(each[::-1] for each in ending)
    matches = sorted(ID_PREFIX + each for each in found)
    if len(matches) > 1:
        raise BadInput(f"{part!r} fits several decisions ({', '.join(matches)}). Give more of it.")
    if not matches:
        raise _missing(part)
    return matches[0]


async def find(client: Redis, part: str) -> Decision:
    if (found := await records.get(client, Decision, await full_id(client, part))) is None:
        raise _missing(part)
    return found


async def _walk(
    client: Redis, key: str, low: str, high: str, newest: bool, stride: int
) -> AsyncIterator[list[str]]:
    while True:
        start, end = (high, low) if newest else (low, high)
        members = await client.zrange(key, start, end, newest, bylex=True, offset=0, num=stride)
        if members:
            yield members
        if len(members) < stride:
            return
        low, high = (low, f"({members[-1]}") if newest else (f"({members[-1]}", high)


def _searchable(decision: Decision) -> str:
    texts = [decision.id, decision.question, decision.context, *decision.labels, *decision.blocks]
    texts += [f"{option.label}\n{option.description}" for option in decision.options]
    texts += [decision.source.name, decision.source.quote] if decision.source else []
    texts += [comment.text for comment in decision.comments]
    texts += [f"{each.question}\n{each.context}" for each in decision.wordings]
    if decision.answer:
        texts += [decision.answer.text or "", decision.answer.rationale]
    if decision.cancellation:
        texts.append(decision.cancellation.reason)
    return folded("\n".join(texts))


def _matching(stored: list[str], words: list[str]) -> list[Decision]:
    # Plain words stand unescaped in the stored JSON, so most records need no parsing.
    plain = [word for word in words if word.isalnum()]
    likely = (
        records.decode(Decision, each)
        for each in stored
        if not (plain and each.isascii()) or all(map(each.lower().__contains__, plain))
    )
    return [each for each in likely if not words or all(map(_searchable(each).__contains__, words))]


async def decisions(client: Redis, query: Query) -> Page[DecisionJson]:
    page = await matching(client, query)
    rows = [as_json.decision_json(each) for each in page["items"]]
    return {"items": rows, "next_cursor": page["next_cursor"], "total": page["total"]}


async def matching(client: Redis, query: Query) -> Page[Decision]:
    """Walks the smallest of the sets that the query names, and keeps what the others hold too."""
    moment = await now(client) if query.since or query.until else 0
    low = f"[{indexes.stamp(times.since(query.since, moment))}" if query.since else "-"
    high = f"({indexes.stamp(times.since(query.until, moment))}" if query.until else "+"
    sizes = {key: await client.zlexcount(key, low, high) for key in query.sets()}
    driver, *others = sorted(sizes, key=sizes.__getitem__)
    newest = (query.order or ("oldest" if query.scope == "pending" else "newest")) == "newest"
    if query.cursor:
        if not indexes.id_in(query.cursor).startswith(ID_PREFIX):
            raise BadInput("The cursor must be one that the service gave.")
        low, high = (low, f"({query.cursor}") if newest else (f"({query.cursor}", high)
    words = folded(query.search or "").split()
    filtered = bool(others or words)

    found: list[tuple[str, Decision]] = []
    stride = _STRIDE if filtered else query.limit + 1
    async for members in _walk(client, driver, low, high, newest, stride):
        for key in others:
            scores = await client.zmscore(key, members) if members else []
            members = [
                each for each, score in zip(members, scores, strict=True) if score is not None
            ]
        if not words:
            members = members[: query.limit + 1 - len(found)]
        member_of = {indexes.id_in(member): member for member in members}
        stored = await records.get_stored(client, Decision, list(member_of))
        found += [(member_of[each.id], each) for each in _matching(stored, words)]
        if len(found) > query.limit:
            break
    more, found = len(found) > query.limit, found[: query.limit]
    whole = len(found) if not more and not query.cursor else None
    return {
        "items": [each for _, each in found],
        "next_cursor": found[-1][0] if more else None,
        "total": whole if filtered else sizes[driver],
    }


async def _rows(client: Redis, members: list[str]) -> list[DecisionJson]:
    found = await records.get_many(client, Decision, [indexes.id_in(each) for each in members])
    return [as_json.decision_json(each) for each in found]


async def dashboard(client: Redis, stale_after: Mapping[Urgency, float]) -> DashboardJson:
    moment = await now(client)
    pending: list[str] = []
    stale: list[str] = []
    stale_total = 0
    for urgency in URGENCIES:
        key, cutoff = indexes.pending(urgency), f"({indexes.stamp(moment - stale_after[urgency])}"
        oldest = await client.zrange(key, 0, _DASHBOARD_ROWS - 1)
        overdue = await client.zlexcount(key, "-", cutoff)
        pending += oldest
        # A question that waits for another is not stale: nobody could have answered it.
        unopened = set(await client.zrangebylex(indexes.unopened(urgency), "-", cutoff))
        candidates = await client.zrangebylex(key, "-", cutoff, 0, _DASHBOARD_ROWS + len(unopened))
        stale += [each for each in candidates if each not in unopened]
        stale_total += overdue - len(unopened)
    recent = await client.zrevrange(indexes.ANSWERED, 0, _DASHBOARD_RECENT - 1)
    return {
        "pending": await _rows(client, pending[:_DASHBOARD_ROWS]),
        "pending_total": await client.zcard(indexes.status("pending")),
        "recently_resolved": await _rows(client, recent),
        "stale": await _rows(client, stale[:_DASHBOARD_ROWS]),
        "stale_total": stale_total,
        "stale_after": dict(stale_after),
        "held_total": await client.zcard(indexes.HOLDING),
    }
