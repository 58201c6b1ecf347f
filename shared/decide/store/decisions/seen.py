"""Walks and counts the indexes for one caller, past the private projects that are closed to them.

A hidden decision is never fetched. Where a caller sees only a small part of an index, the indexes
of the projects that they do see are merged instead, so the hidden ones cost nothing.
"""

from collections.abc import Sequence

from decide.domain.model.team import Sight
from decide.domain.text import folded
from decide.store.decisions import indexes, sizes, walking
from decide.store.decisions.ways import Span, Way
from decide.store.server.client import Redis

_ALL = Span()


async def count(client: Redis, sight: Sight, key: str, span: Span = _ALL) -> int:
    """How many members of one of the `indexes.BY_PROJECT` are in projects that the caller sees."""
    hidden = [indexes.within(key, each) for each in sight.hidden]
    whole, *parts = (await sizes.exactly(client, [key, *hidden], span)).values()
    return whole - sum(parts)


async def way_to(
    client: Redis, sight: Sight, sets: Sequence[str], span: Span, project: str | None = None
) -> Way:
    """The cheapest way to find what the caller sees of the members that all these indexes hold."""
    if project and sight.sees_project(project):
        sets = [*(each for each in sets if each != indexes.EVERYTHING), indexes.project(project)]
        sight = Sight(sight.actor)
    size_of = await sizes.at_most(client, sets, span)
    smallest, *others = sorted(size_of, key=size_of.__getitem__)
    if not sight.hidden:
        return Way([smallest], others)

    closed = [folded(project)] if project else list(sight.hidden)
    asked = [indexes.asked(sight.actor.name, each) for each in closed]
    own = [key for key, size in (await sizes.at_most(client, asked, _ALL)).items() if size]
    if project:
        return Way(own, list(sets))
    divided = next((each for each in sets if each in indexes.BY_PROJECT), indexes.EVERYTHING)
    visible = filter(sight.sees_project, await client.zrange(indexes.PROJECTS, 0, -1))
    parts = await sizes.at_most(client, [indexes.within(divided, each) for each in visible], span)
    if size_of[smallest] < sum(parts.values()):
        return Way([smallest], others, hidden=[*map(indexes.project, closed)], own=own)
    sources = [key for key, size in parts.items() if size] + own
    return Way(sources, [each for each in sets if own or each != divided])


async def first(
    client: Redis, sight: Sight, sets: Sequence[str], most: int, span: Span = _ALL
) -> list[str]:
    """The first members that these indexes share, in projects that the caller sees."""
    # What they asked in a hidden project is left out, since only its record can prove that.
    nameless = Sight(sight.actor.model_copy(update={"name": ""}), sight.hidden)
    return await walking.first(client, await way_to(client, nameless, sets, span), span, most)
