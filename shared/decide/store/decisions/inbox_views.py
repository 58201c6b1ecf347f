"""The lists that the inbox offers: a person's own questions, all, held work, and each project's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from decide.domain.model.decision import Decision
from decide.domain.model.team import Sight
from decide.store.decisions import indexes, reader, seen
from decide.store.decisions.ways import Span
from decide.store.server.client import Redis

ROWS = 50
_MOST_TABS = _STEP = 200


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
    held: int
    projects: dict[str, int]


async def listing(client: Redis, view: View, sight: Sight) -> Listing:
    """One page of a view. A later page that has been emptied gives way to the first."""
    members = await _members(client, view, sight)
    if view.after and not members:
        members = await _members(client, View(view.name, view.project), sight)
    id_of = indexes.id_in if view.name == "held" else indexes.ranked_id
    next_page = members[ROWS - 1] if len(members) > ROWS else None
    return Listing([id_of(each) for each in members[:ROWS]], next_page)


async def _members(client: Redis, view: View, sight: Sight) -> list[str]:
    """A page of a view's index entries, and at least one more if another page follows."""

    async def page_of(key: str, prefix: str = "", may_be_hidden: bool = False) -> list[str]:
        found, after = list[str](), view.after
        while len(found) <= ROWS:
            step = await client.zrangebylex(key, f"({prefix}{after}", f"({prefix}~", 0, _STEP)
            step = [each.removeprefix(prefix) for each in step]
            visible = await _visible(client, sight, step) if may_be_hidden else step
            found += await _without_repeated_calls(client, visible)
            if len(step) < _STEP:
                break
            after = step[-1]
        return found[: ROWS + 1]

    async def visible_page_of(whole: str, by_project: str) -> list[str]:
        if not sight.hidden:
            return await page_of(whole)
        prefixes = map(indexes.project_prefix, await _count_by_project(client, by_project, sight))
        return sorted([member for each in prefixes for member in await page_of(by_project, each)])

    if view.name == "all":
        return await visible_page_of(indexes.RANKED, indexes.RANKED_BY_PROJECT)
    if view.name == "held":
        return await seen.first(client, sight, [indexes.HOLDING], ROWS + 1, Span(f"({view.after}"))
    if view.name == "project" and sight.sees_project(view.project):
        return await page_of(indexes.RANKED_BY_PROJECT, indexes.project_prefix(view.project))
    if view.name == "project" or not sight.actor.is_person:
        return []
    members = [each for each in await _votes_awaiting(client, sight) if each > view.after]
    members += await visible_page_of(indexes.AWAITING_ANYONE, indexes.AWAITING_ANYONE_BY_PROJECT)
    for name in (sight.actor.name, *sight.actor.covers):
        members += await page_of(indexes.awaiting(name), may_be_hidden=True)
    return sorted(set(members))


async def _visible(client: Redis, sight: Sight, members: list[str]) -> list[str]:
    """Those of these ranked members that are in no hidden project."""
    for prefix in map(indexes.project_prefix, sight.hidden):
        if members:
            scores = await client.zmscore(indexes.RANKED_BY_PROJECT, [prefix + e for e in members])
            members = [e for e, score in zip(members, scores, strict=True) if score is None]
    return members


async def _without_repeated_calls(client: Redis, members: list[str]) -> list[str]:
    """Of identical actions only the first has a row, which stands for all of them."""
    keys = set(filter(None, map(indexes.same_call_key_in, members)))
    async with client.pipeline(transaction=False) as pipe:
        for key in keys:
            pipe.zrange(indexes.same_call(key), 0, 0)
        firsts = {member for found in await pipe.execute() for member in found}
    return [each for each in members if each in firsts or not indexes.same_call_key_in(each)]


async def count_identical(client: Redis, decisions: Iterable[Decision]) -> dict[str, int]:
    """For each open action, how many identical ones are open, itself included."""
    keys = {each.id: key for each in decisions if (key := each.same_call_key)}
    async with client.pipeline(transaction=False) as pipe:
        for key in keys.values():
            pipe.zcard(indexes.same_call(key))
        return dict(zip(keys, await pipe.execute(), strict=True))


async def identical(client: Redis, decision: Decision, most: int) -> list[str]:
    """The IDs of the first open actions that are identical to this one. It may be among them."""
    key = decision.same_call_key
    members = await client.zrange(indexes.same_call(key), 0, most - 1) if key else []
    return [indexes.ranked_id(each) for each in members]


async def _votes_awaiting(client: Redis, sight: Sight) -> list[str]:
    """The index entries of the votes under way that still wait for this person."""
    voting = await _visible(client, sight, await client.zrange(indexes.VOTING, 0, -1))
    members = {indexes.ranked_id(each): each for each in voting}
    found = await reader.by_id(client, members)
    return [members[name] for name, decision in found.items() if decision.awaits(sight.actor)]


async def count_mine(client: Redis, sight: Sight) -> int:
    person = sight.actor
    if not person.is_person:
        return 0
    for_anyone = await _count(
        client, sight, indexes.AWAITING_ANYONE, indexes.AWAITING_ANYONE_BY_PROJECT
    )
    if sight.hidden or person.covers:
        keys = map(indexes.awaiting, (person.name, *person.covers))
        members = {member for key in keys for member in await client.zrange(key, 0, -1)}
        by_name = len(await _visible(client, sight, list(members)))
    else:
        by_name = await client.zcard(indexes.awaiting(person.name))
    return for_anyone + by_name + len(await _votes_awaiting(client, sight))


async def _count(client: Redis, sight: Sight, whole: str, by_project: str) -> int:
    async with client.pipeline() as pipe:
        pipe.zcard(whole)
        for prefix in map(indexes.project_prefix, sight.hidden):
            pipe.zlexcount(by_project, f"({prefix}", f"({prefix}~")
        total, *hidden = await pipe.execute()
    return int(total - sum(hidden))


async def count_all(client: Redis, sight: Sight) -> int:
    return await _count(client, sight, indexes.RANKED, indexes.RANKED_BY_PROJECT)


async def counts(client: Redis, sight: Sight) -> Counts:
    projects = await _count_by_project(client, indexes.RANKED_BY_PROJECT, sight, _MOST_TABS)
    return Counts(
        mine=await count_mine(client, sight),
        all=await count_all(client, sight),
        held=await seen.count(client, sight, indexes.HOLDING),
        projects={name: count for name, count in projects.items() if name},
    )


async def _count_by_project(
    client: Redis, key: str, sight: Sight, most: int | None = None
) -> dict[str, int]:
    """Each visible project that is in an index. It jumps from one's entries to the next's."""
    found, start = dict[str, int](), "-"
    while len(found) != most and (first := await client.zrangebylex(key, start, "+", 0, 1)):
        name = first[0].partition(" ")[0]
        start = f"({name} ~"
        if sight.sees_project(unquote(name)):
            found[unquote(name)] = await client.zlexcount(key, f"({name} ", start)
    return found
