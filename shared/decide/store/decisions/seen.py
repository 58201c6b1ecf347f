"""Walks and counts the indexes for one caller, past the private projects that are closed to them.

A hidden decision is never fetched. Where a caller sees only a small part of an index, the indexes
of the projects that they do see are merged instead, so the hidden ones cost nothing.
"""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field

from decide.domain.model.team import Sight
from decide.domain.text import folded
from decide.store.decisions import indexes
from decide.store.server.client import Redis

_STRIDE = 200
"""Members read in one step of a filtered walk. Other requests are served between steps."""


async def _sizes(client: Redis, keys: Sequence[str], low: str, high: str) -> dict[str, int]:
    async with client.pipeline(transaction=False) as pipe:
        for key in keys:
            pipe.zlexcount(key, low, high)
        return dict(zip(keys, await pipe.execute(), strict=True))


async def count(client: Redis, sight: Sight, key: str, low: str = "-", high: str = "+") -> int:
    """How many members of one of the `indexes.BY_PROJECT` are in projects that the caller sees."""
    hidden = [indexes.within(key, each) for each in sight.hidden]
    whole, *parts = (await _sizes(client, [key, *hidden], low, high)).values()
    return whole - sum(parts)


@dataclass
class Walk:
    """A way to find the members that several indexes share."""

    sources: list[str]
    """The indexes that are merged."""
    filters: list[str]
    """The indexes that must hold a member too."""
    size: int | None = None
    """How many members it finds, if that is known without walking."""
    hidden: list[str] = field(default_factory=list)
    """The indexes that must not hold it."""
    own: list[str] = field(default_factory=list)
    """The indexes of what the caller asked in hidden projects. Those members are found too."""

    async def steps(
        self, client: Redis, low: str, high: str, *, newest: bool, wanted: int | None = None
    ) -> AsyncIterator[list[str]]:
        """The members between two bounds, a few at a time. `wanted` is how many will be read."""
        stride = wanted if wanted and not (self.filters or self.hidden) else _STRIDE
        while members := await self._next(client, low, high, newest, stride):
            yield await self._kept(client, members)
            if len(members) < stride:
                return
            if newest:
                high = f"({members[-1]}"
            else:
                low = f"({members[-1]}"

    async def _next(
        self, client: Redis, low: str, high: str, newest: bool, stride: int
    ) -> list[str]:
        async with client.pipeline(transaction=False) as pipe:
            for key in self.sources:
                if newest:
                    pipe.zrevrangebylex(key, high, low, 0, stride)
                else:
                    pipe.zrangebylex(key, low, high, 0, stride)
            found = [member for members in await pipe.execute() for member in members]
        return sorted(found, reverse=newest)[:stride]

    async def _kept(self, client: Redis, members: list[str]) -> list[str]:
        for key in self.filters:
            members = await _among(client, [key], members)
        if self.hidden:
            closed = await _among(client, self.hidden, members)
            dropped = set(closed) - set(await _among(client, self.own, closed))
            members = [each for each in members if each not in dropped]
        return members


async def _among(client: Redis, keys: Sequence[str], members: list[str]) -> list[str]:
    """Those of the members that any of these indexes holds."""
    if not (keys and members):
        return []
    async with client.pipeline(transaction=False) as pipe:
        for key in keys:
            pipe.zmscore(key, members)
        scores = zip(*await pipe.execute(), strict=True)
    return [e for e, row in zip(members, scores, strict=True) if row.count(None) < len(row)]


async def walk(
    client: Redis,
    sight: Sight,
    sets: Sequence[str],
    low: str = "-",
    high: str = "+",
    project: str | None = None,
) -> Walk:
    """The cheapest way to find what the caller sees of the members that all these indexes hold."""
    if project and sight.sees_project(project):
        sets, sight = (
            [*(e for e in sets if e != indexes.EVERYTHING), indexes.project(project)],
            Sight(sight.actor),
        )
    sizes = await _sizes(client, sets, low, high)
    smallest, *others = sorted(sizes, key=sizes.__getitem__)
    if not sight.hidden:
        return Walk([smallest], others, None if others else sizes[smallest])

    closed = [folded(project)] if project else list(sight.hidden)
    own_sizes = await _sizes(
        client, [indexes.asked(sight.actor.name, e) for e in closed], low, high
    )
    own = [key for key, size in own_sizes.items() if size]
    if project:
        return Walk(own, list(sets))
    divided = next((each for each in sets if each in indexes.BY_PROJECT), indexes.EVERYTHING)
    visible = filter(sight.sees_project, await client.zrange(indexes.PROJECTS, 0, -1))
    parts = await _sizes(client, [indexes.within(divided, each) for each in visible], low, high)
    if sizes[smallest] < sum(parts.values()):
        return Walk([smallest], others, hidden=[*map(indexes.project, closed)], own=own)
    sources = [key for key, size in parts.items() if size] + own
    filters = [each for each in sets if own or each != divided]
    return Walk(sources, filters, None if filters else sum(parts.values()))


async def first(
    client: Redis,
    sight: Sight,
    sets: Sequence[str],
    most: int,
    low: str = "-",
    high: str = "+",
    *,
    newest: bool = False,
) -> list[str]:
    """The first members that these indexes share, in projects that the caller sees."""
    # What they asked in a hidden project is left out, since only its record can prove that.
    sight = Sight(sight.actor.model_copy(update={"name": ""}), sight.hidden)
    found: list[str] = []
    way = await walk(client, sight, sets, low, high)
    async for members in way.steps(client, low, high, newest=newest, wanted=most):
        if len(found := found + members) >= most:
            break
    return found[:most]
