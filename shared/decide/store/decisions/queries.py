"""Finds decisions through the indexes, a page at a time."""

import re
from collections.abc import AsyncIterator, Sequence
from typing import Annotated, Literal

from pydantic import Field

from decide.domain import limits, times
from decide.domain.errors import BadInput
from decide.domain.model.decision import ID_LENGTH, ID_PREFIX, Decision
from decide.domain.model.kinds import Authority, Status, Urgency
from decide.domain.model.names import address
from decide.domain.model.team import Sight, Team, no_such_decision
from decide.domain.stored import Pointer
from decide.domain.text import folded
from decide.domain.validation import AnyCase, Input
from decide.domain.views.record import DecisionJson, decision_json
from decide.domain.views.schemas import Page
from decide.store.archive import stored
from decide.store.decisions import indexes, reader, searching, seen, sizes, walking
from decide.store.decisions.ways import Span, Way
from decide.store.server.client import Redis
from decide.store.server.connection import now

_MOST_MATCHES, _MATCHES_NAMED = 500, 6
_SETTLED_LABELS = ("decision:", "chosen:", "resolved_by:")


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

    @property
    def scope(self) -> str:
        """The status to list: pending, unless the query names one or could only mean others."""
        by_ending = any(label.startswith(_SETTLED_LABELS) for label in self.label)
        wider = (
            self.search or self.resolver or self.authority or self.rule or self.held or by_ending
        )
        return self.status or ("all" if wider else "pending")

    def as_spelt_by(self, team: Team, caller: str) -> "Query":
        """The query with `me` as the caller, and each person's name as their record has it."""
        named = {"requestor": self.requestor, "resolver": self.resolver, "assignee": self.assignee}
        spelt = {
            key: caller if name == "me" else team.spelt(name) for key, name in named.items() if name
        }
        return self.model_copy(update=spelt)

    def sets(self) -> list[str]:
        """The indexes that a matching decision is in, but for its project's."""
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
        if self.assignee:
            found.append(indexes.assignee(address(self.assignee)))
        if self.held:
            found.append(indexes.HOLDING)
        if self.authority:
            found.append(indexes.authority(self.authority))
        if self.rule:
            found.append(indexes.rule(self.rule))
        if not self.routine:
            found.append(indexes.NOT_ROUTINE)
        if self.blocker:
            found.append(indexes.work(self.blocker))
        if self.blocking:
            found.append(indexes.BLOCKING)
        return found or [indexes.EVERYTHING]


async def full_id(client: Redis, sight: Sight, part: str) -> str:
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
        # With a private project in the way, the first few matches may all be hidden.
        most = _MOST_MATCHES if sight.hidden else _MATCHES_NAMED
        found.update(await _starting_with(client, indexes.IDS, short, most))
        if short == part:
            ending = await _starting_with(client, indexes.IDS_REVERSED, short[::-1], most)
            found.update(each[::-1] for each in ending)
    matches = sorted(ID_PREFIX + each for each in found)
    if sight.hidden:
        visible = filter(sight.sees, (await reader.by_id(client, matches)).values())
        matches = [each.id for each in visible][:_MATCHES_NAMED]
    if len(matches) > 1:
        raise BadInput(f"{part!r} fits several decisions ({', '.join(matches)}). Give more of it.")
    if not matches:
        raise no_such_decision(part)
    return matches[0]


async def _starting_with(client: Redis, key: str, start: str, most: int) -> list[str]:
    return await walking.first(client, Way([key]), Span(f"[{start}", f"[{start}~"), most)


async def find(client: Redis, sight: Sight, part: str) -> Decision:
    name = await full_id(client, sight, part)
    return sight.checked(await reader.get(client, name), name)


async def decisions(client: Redis, sight: Sight, query: Query) -> Page[DecisionJson]:
    page = await matching(client, sight, query)
    rows = [decision_json(each) for each in page["items"]]
    return {"items": rows, "next_cursor": page["next_cursor"], "total": page["total"]}


async def every_match(client: Redis, sight: Sight, query: Query) -> AsyncIterator[Decision]:
    """Every page of a query, oldest first. A decision that changes meanwhile may come twice."""
    cursor = None
    while True:
        paging = {"order": "oldest", "limit": limits.PAGE_ROWS, "cursor": cursor}
        page = await matching(client, sight, query.model_copy(update=paging))
        for each in page["items"]:
            yield each
        if not (cursor := page["next_cursor"]):
            return


def checked_cursor(cursor: str) -> str:
    if not re.fullmatch(rf"[0-9a-f]{{{indexes.STAMP_LENGTH}}}{ID_PREFIX}\w+", cursor):
        raise BadInput("The cursor must be one that the service gave.")
    return cursor


async def matching(client: Redis, sight: Sight, query: Query) -> Page[Decision]:
    """One page of the decisions that the caller sees, and that are in all the query's indexes."""
    moment = await now(client) if query.since or query.until else 0
    low = f"[{indexes.stamp(times.since(query.since, moment))}" if query.since else "-"
    high = f"({indexes.stamp(times.since(query.until, moment))}" if query.until else "+"
    newest = query.order == "newest" if query.order else query.scope != "pending"
    whole = span = Span(low, high, newest)
    if query.cursor:
        span = whole.after(checked_cursor(query.cursor))
    way = await seen.way_to(client, sight, query.sets(), whole, query.project)
    words = folded(query.search or "").split()

    found: dict[str, tuple[str, Decision]] = {}
    async for members in walking.steps(client, way, span, query.limit + 1, words):
        member_of = {indexes.id_in(member): member for member in members}
        ids = list(member_of)
        # With no words to look for, nearly every one counts, so only as many are fetched as fit.
        while ids and len(found) <= query.limit:
            size = len(ids) if words else query.limit + 1 - len(found)
            likely, ids = await reader.that_may_hold(client, ids[:size], words), ids[size:]
            for each in likely:
                # A search of the whole archive goes by its texts, which take in guesses too.
                if sight.sees(each) and not each.is_a_guess and searching.holds_all(each, words):
                    found.setdefault(each.id, (member_of[each.id], each))
        if len(found) > query.limit:
            break
    more, page = len(found) > query.limit, list(found.values())[: query.limit]
    total = None if more or query.cursor else len(page)
    if total is None and way.is_plain and not words:
        total = sum((await sizes.exactly(client, way.sources, whole)).values())
    items = [each for _, each in page]
    return {"items": items, "next_cursor": page[-1][0] if more else None, "total": total}


async def by_pointer(client: Redis, names: Sequence[str]) -> dict[str, Decision]:
    """For each of these pointers that exists, the decision that it leads to."""
    rows = (await stored.anywhere(client, [(Pointer, each) for each in names])).values()
    pointers = [each for found in rows if isinstance(each := found.row.record(), Pointer)]
    found = await reader.by_id(client, (each.decision_id for each in pointers))
    return {each.id: found[each.decision_id] for each in pointers if each.decision_id in found}
