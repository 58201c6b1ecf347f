"""Lists and searches decisions. Each is a query of the archive."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Literal

from pydantic import Field, PrivateAttr

from decide.domain import limits, times
from decide.domain.errors import ArchiveDown, BadInput
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import Authority, Status, Urgency
from decide.domain.model.names import address, key
from decide.domain.model.team import EVERYTHING, Team, Visibility
from decide.domain.text import folded
from decide.domain.validation import AnyCase, Input
from decide.domain.views.record import DecisionJson, decision_json
from decide.domain.views.schemas import Page
from decide.store.archive import access
from decide.store.archive.filters import Filter
from decide.store.archive.rows import Batch, DecisionRow
from decide.store.decisions import indexes, reader
from decide.store.server.client import Redis
from decide.store.server.connection import now

_SETTLED_LABELS = ("decision:", "chosen:", "resolved_by:")
_MAX_PENDING_IN_MEMORY = 10_000


class Paging(Input):
    limit: int = Field(50, ge=1, le=limits.PAGE_ROWS)
    cursor: str | None = Field(None, max_length=300)


class Query(Paging):
    status: Annotated[Status | Literal["all"], AnyCase] | None = None
    urgency: Annotated[Urgency, AnyCase] | None = None
    requestor: str | None = None
    resolver: str | None = None
    authority: Annotated[Authority, AnyCase] | None = None
    rule: str | None = None
    policy: str | None = None
    routine: bool = True
    """False leaves out routine approvals."""
    project: str | None = None
    blocker: str | None = None
    blocking: bool = False
    held: bool = False
    assignee: str | None = None
    label: list[str] = Field([], max_length=limits.LABELS)
    since: str | None = None
    until: str | None = None
    search: str | None = Field(None, max_length=limits.QUESTION_CHARS)
    order: Literal["oldest", "newest"] | None = None
    _members: dict[str, tuple[str, ...]] = PrivateAttr(default_factory=dict)
    """Whom each name in the query stands for."""

    @property
    def scope(self) -> str:
        """The status to list: pending, unless the query names one or could only mean others."""
        by_ending = any(label.startswith(_SETTLED_LABELS) for label in self.label)
        wider = (self.search, self.resolver, self.authority, self.rule, self.policy, self.held)
        return self.status or ("all" if any(wider) or by_ending else "pending")

    def with_canonical_names(self, team: Team, caller: str) -> "Query":
        """The query with `me` as the caller, and with a group standing for all of its members."""
        query = self.model_copy()
        query._members = {
            name: (caller,) if name == "me" else (address(name), *team.members([name]))
            for name in filter(None, (self.requestor, self.resolver, self.assignee))
        }
        return query

    def _names(self, name: str | None) -> list[str]:
        if not name:
            return []
        return list({key(each): each for each in self._members.get(name, [address(name)])}.values())

    def as_filter(self, now: float) -> Filter:
        since = times.since(self.since, now) if self.since else None
        until = times.since(self.until, now) if self.until else None
        if since is not None and until is not None and since >= until:
            raise BadInput("The period starts after it ends. Swap its two dates.")
        return Filter(
            status=None if self.scope == "all" else self.scope,
            project=self.project or None,
            urgency=self.urgency,
            authority=self.authority,
            is_routine=None if self.routine else False,
            blocks_work=self.blocking or None,
            holds_work=self.held or None,
            blocker=self.blocker or None,
            rule=self.rule or None,
            policy=self.policy or None,
            labels=self.label,
            requestors=self._names(self.requestor),
            resolvers=self._names(self.resolver),
            assignees=self._names(self.assignee),
            words=folded(self.search or "").split(),
            since=since,
            until=until,
        )


async def decisions(client: Redis, visibility: Visibility, query: Query) -> Page[DecisionJson]:
    page = await matching(client, visibility, query)
    rows = [decision_json(decision) for decision in page["items"]]
    return {"items": rows, "next_cursor": page["next_cursor"], "total": page["total"]}


async def matching(client: Redis, visibility: Visibility, query: Query) -> Page[Decision]:
    """One page of the decisions that match, among those that the caller sees."""
    wanted = query.as_filter(await now(client) if query.since or query.until else 0)
    newest = query.order == "newest" if query.order else query.scope != "pending"
    read = page_reader(visibility, wanted, query.limit, query.cursor, newest=newest)
    try:
        return await access.read(client, read)
    except ArchiveDown:
        is_too_many = await client.zcard(indexes.PENDING) > _MAX_PENDING_IN_MEMORY
        if wanted.status != "pending" or is_too_many:
            raise
    # People must still find what to answer. Redis has every pending question, so the same query
    # runs on a copy of those.
    from decide.store.archive.sql.database import read_in_memory

    rows = [
        DecisionRow(decision, decision.stored(), [], {})
        async for decision in reader.pending(client)
    ]
    return await asyncio.to_thread(read_in_memory, Batch(rows), read)


def page_reader(
    visibility: Visibility, wanted: Filter, limit: int, cursor: str | None, *, newest: bool
) -> Callable[["access.Session"], Page[Decision]]:
    """A read of the archive that gives one page."""
    if cursor and not (re.fullmatch(r"[0-9]{1,19}", cursor) and int(cursor) < 2**63):
        raise BadInput("The cursor must be one that the service gave.")

    def read(sql: "access.Session") -> Page[Decision]:
        after = int(cursor) if cursor else None
        matches = sql.history.matches(visibility, wanted, limit + 1, newest=newest, after=after)
        has_more = len(matches) > limit
        return {
            "items": sql.history.load(matches[:limit]),
            "next_cursor": str(matches[limit - 1].sort_key) if has_more else None,
            "total": sql.history.total(visibility, wanted) if has_more or cursor else len(matches),
        }

    return read


async def every_match(
    client: Redis, visibility: Visibility, query: Query
) -> AsyncIterator[list[Decision]]:
    """Every page of a query, oldest first. A decision that changes meanwhile may come twice."""
    async for page in every_page(client, visibility, query.as_filter(await now(client))):
        yield page


async def every_page(
    client: Redis, visibility: Visibility, wanted: Filter
) -> AsyncIterator[list[Decision]]:
    await access.catch_up(client)
    after = None

    def read(sql: "access.Session") -> list[Decision]:
        nonlocal after
        matches = sql.history.matches(
            visibility, wanted, limits.PAGE_ROWS, newest=False, after=after
        )
        after = matches[-1].sort_key if matches else None
        return sql.history.load(matches)

    while page := await access.read_saved(client, read):
        yield page


async def unfinished(client: Redis) -> AsyncIterator[Decision]:
    """Every pending decision, and then every settled one that holds work.

    Only the second part needs the archive.
    """
    async for decision in reader.pending(client):
        yield decision
    async for page in every_match(client, EVERYTHING, Query(held=True)):
        for decision in page:
            yield decision
