"""The lists that the inbox offers: a person's own questions, all, held work, and each project's.

A **rank** is a string that sorts in the inbox's order and holds an ID: see `indexes.rank`.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from decide.domain.model.decision import Decision
from decide.domain.model.team import Visibility
from decide.domain.text import folded
from decide.store.archive import access
from decide.store.archive.filters import Filter
from decide.store.decisions import indexes, queries, reader, totals
from decide.store.server.client import Redis

ROWS = 50
_MAX_TABS = 200
_AT_ONCE = 100


@dataclass(frozen=True)
class View:
    name: Literal["mine", "all", "held", "project"]
    project: str = ""
    after: str = ""
    """Where its page starts. Empty for the first page."""


@dataclass(frozen=True)
class Listing:
    ids: list[str]
    next_page: str | None
    """The `after` of the next page, if there is one."""


@dataclass(frozen=True)
class Counts:
    mine: int
    all: int
    held: int | None
    """None while the archive is down."""
    projects: dict[str, int]


async def listing(client: Redis, view: View, visibility: Visibility) -> Listing:
    """One page of a view. If a later page has become empty, the first is returned instead."""
    page = await _page(client, view, visibility)
    if view.after and not page.ids:
        return await _page(client, View(view.name, view.project), visibility)
    return page


async def _page(client: Redis, view: View, visibility: Visibility) -> Listing:
    if view.name == "held":
        after = view.after if view.after.isdecimal() else None
        read = queries.page_reader(visibility, Filter(holds_work=True), ROWS, after, newest=False)
        held = await access.read(client, read)
        return Listing([decision.id for decision in held["items"]], held["next_cursor"])
    ranks = set[str]()
    for key in _indexes_of(view, visibility):
        projects = await indexes.count_by_project(client, key, visibility)
        if view.name == "project":
            projects = {name: n for name, n in projects.items() if name == folded(view.project)}
        ranks.update(await _first_ranks(client, key, projects, view.after))
    if view.name == "mine":
        votes = await _votes_awaiting(client, visibility)
        ranks.update(rank for rank in votes if rank > view.after)
    in_order = sorted(ranks)
    next_page = in_order[ROWS - 1] if len(in_order) > ROWS else None
    return Listing([indexes.id_in(rank) for rank in in_order[:ROWS]], next_page)


def _indexes_of(view: View, visibility: Visibility) -> list[str]:
    person = visibility.actor
    if view.name != "mine":
        return [indexes.OPEN]
    if not person.is_person:
        return []
    return [indexes.AWAITING_ANYONE, *map(indexes.awaiting, (person.name, *person.covers))]


async def _ranks_after(
    client: Redis, key: str, projects: Iterable[str], after: str = "", limit: int = -1
) -> list[str]:
    """The ranks in these projects' parts of an index, in order: up to `limit` from each."""
    async with client.pipeline(transaction=False) as pipe:
        for prefix in map(indexes.project_prefix, projects):
            pipe.zrangebylex(key, f"({prefix}{after}", f"({prefix}~", 0, limit)
        parts = await pipe.execute()
    return sorted(member.partition(" ")[2] for part in parts for member in part)


async def _first_ranks(client: Redis, key: str, projects: Collection[str], after: str) -> list[str]:
    """Enough of an index's ranks for a page, and one more if another page follows."""
    rows: list[str] = []
    while len(rows) <= ROWS:
        ranks = (await _ranks_after(client, key, projects, after, _AT_ONCE))[:_AT_ONCE]
        rows += await _without_repeated_calls(client, ranks)
        if len(ranks) < _AT_ONCE:
            break
        after = ranks[-1]
    return rows[: ROWS + 1]


async def _visible_ranks(client: Redis, key: str, visibility: Visibility) -> list[str]:
    return await _ranks_after(client, key, await indexes.count_by_project(client, key, visibility))


async def _without_repeated_calls(client: Redis, members: list[str]) -> list[str]:
    """Of identical actions only the first has a row, which stands for all of them."""
    keys = set(filter(None, map(indexes.same_call_key_in, members)))
    async with client.pipeline(transaction=False) as pipe:
        for key in keys:
            pipe.zrange(indexes.same_call(key), 0, 0)
        firsts = {member for found in await pipe.execute() for member in found}
    return [rank for rank in members if rank in firsts or not indexes.same_call_key_in(rank)]


async def count_identical(client: Redis, decisions: Iterable[Decision]) -> dict[str, int]:
    """For each open action, how many identical ones are open, itself included."""
    keys = {decision.id: key for decision in decisions if (key := decision.same_call_key)}
    async with client.pipeline(transaction=False) as pipe:
        for key in keys.values():
            pipe.zcard(indexes.same_call(key))
        return dict(zip(keys, await pipe.execute(), strict=True))


async def identical(client: Redis, decision: Decision, limit: int) -> list[str]:
    """The IDs of the first open actions that are identical to this one. It may be among them."""
    key = decision.same_call_key
    members = await client.zrange(indexes.same_call(key), 0, limit - 1) if key else []
    return [indexes.id_in(rank) for rank in members]


async def _votes_awaiting(client: Redis, visibility: Visibility) -> list[str]:
    """The ranks of the votes under way that still wait for this person."""
    voting_ranks = await _visible_ranks(client, indexes.VOTING, visibility)
    ranks = {indexes.id_in(rank): rank for rank in voting_ranks}
    voting = await reader.in_redis(client, ranks)
    return [ranks[decision.id] for decision in voting.values() if decision.awaits(visibility.actor)]


async def _count(client: Redis, key: str, visibility: Visibility) -> int:
    if not visibility.hidden:
        return await client.zcard(key)
    return sum((await indexes.count_by_project(client, key, visibility)).values())


async def count_mine(client: Redis, visibility: Visibility) -> int:
    person = visibility.actor
    if not person.is_person:
        return 0
    if person.covers:  # A question may be assigned both to them and to someone whom they cover.
        ranks = set[str]()
        for name in (person.name, *person.covers):
            ranks.update(await _visible_ranks(client, indexes.awaiting(name), visibility))
        by_name = len(ranks)
    else:
        by_name = await _count(client, indexes.awaiting(person.name), visibility)
    for_anyone = await _count(client, indexes.AWAITING_ANYONE, visibility)
    return for_anyone + by_name + len(await _votes_awaiting(client, visibility))


async def count_all(client: Redis, visibility: Visibility) -> int:
    return await _count(client, indexes.OPEN, visibility)


async def counts(client: Redis, visibility: Visibility) -> Counts:
    projects = await indexes.count_by_project(client, indexes.OPEN, visibility)
    settled = await totals.if_known(client, visibility)
    return Counts(
        mine=await count_mine(client, visibility),
        all=sum(projects.values()),
        held=None if settled is None else settled["held"],
        projects=dict([pair for pair in projects.items() if pair[0]][:_MAX_TABS]),
    )
