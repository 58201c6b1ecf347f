"""The lists that the inbox offers: a person's own questions, all, held work, and each project's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision
from decide.store.decisions import indexes, reader
from decide.store.server.client import Redis

ROWS = 50
_MOST_PROJECTS = _STEP = 200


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


async def listing(client: Redis, view: View, person: Actor) -> Listing:
    """One page of a view. A later page that has been emptied gives way to the first."""
    members = await _members(client, view, person)
    if view.after and not members:
        members = await _members(client, View(view.name, view.project), person)
    id_of = indexes.id_in if view.name == "held" else indexes.ranked_id
    next_page = members[ROWS - 1] if len(members) > ROWS else None
    return Listing([id_of(each) for each in members[:ROWS]], next_page)


async def _members(client: Redis, view: View, person: Actor) -> list[str]:
    """A page of a view's index entries, and at least one more if another page follows."""

    async def page_of(key: str, prefix: str = "") -> list[str]:
        found, after = list[str](), view.after
        while len(found) <= ROWS:
            step = await client.zrangebylex(key, f"({prefix}{after}", f"({prefix}~", 0, _STEP)
            step = [each.removeprefix(prefix) for each in step]
            found += await _without_repeated_calls(client, step)
            if len(step) < _STEP:
                break
            after = step[-1]
        return found[: ROWS + 1]

    if view.name == "all":
        return await page_of(indexes.RANKED)
    if view.name == "held":
        return await page_of(indexes.HOLDING)
    if view.name == "project":
        return await page_of(indexes.RANKED_BY_PROJECT, indexes.project_prefix(view.project))
    if not person.is_person:
        return []
    members = [each for each in await _votes_awaiting(client, person) if each > view.after]
    members += await page_of(indexes.AWAITING_ANYONE)
    members += await page_of(indexes.awaiting(person.name))
    return sorted(members)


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


async def _votes_awaiting(client: Redis, person: Actor) -> list[str]:
    """The index entries of the votes under way that still wait for this person."""
    members = {indexes.ranked_id(e): e for e in await client.zrange(indexes.VOTING, 0, -1)}
    found = await reader.by_id(client, members)
    return [members[name] for name, decision in found.items() if decision.awaits(person)]


async def count_mine(client: Redis, person: Actor) -> int:
    if not person.is_person:
        return 0
    for_anyone = await client.zcard(indexes.AWAITING_ANYONE)
    by_name = await client.zcard(indexes.awaiting(person.name))
    return for_anyone + by_name + len(await _votes_awaiting(client, person))


async def count_all(client: Redis) -> int:
    return await client.zcard(indexes.RANKED)


async def counts(client: Redis, person: Actor) -> Counts:
    return Counts(
        mine=await count_mine(client, person),
        all=await count_all(client),
        held=await client.zcard(indexes.HOLDING),
        projects=await _count_by_project(client),
    )


async def _count_by_project(client: Redis) -> dict[str, int]:
    """Each project that has open questions. It jumps from one project's entries to the next's."""
    key, found, start = indexes.RANKED_BY_PROJECT, dict[str, int](), "-"
    while len(found) < _MOST_PROJECTS:
        if not (first := await client.zrangebylex(key, start, "+", 0, 1)):
            break
        name = first[0].partition(" ")[0]
        start = f"({name} ~"
        found[unquote(name)] = await client.zlexcount(key, f"({name} ", start)
    return found
