"""Walks the indexes in Redis and in the archive as if they were one.

Each stretch is read from Redis first and from the archive second. A record that moves meanwhile is
then found twice, which is mended, and never not at all.
"""

from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from decide.store.archive import access, markers
from decide.store.decisions import indexes
from decide.store.decisions.ways import Span, Way
from decide.store.server.client import Redis

if TYPE_CHECKING:
    from decide.store.archive.sql.database import Session

_STRIDE = 200
"""Members read in one step of a filtered walk. Other requests are served between steps."""


async def steps(
    client: Redis, way: Way, span: Span, wanted: int | None = None, words: Sequence[str] = ()
) -> AsyncIterator[list[str]]:
    """The members on a way, a few at a time. `wanted` is how many are likely to be read.

    In the archive, decisions that lack one of the `words` are passed over.
    """
    stride = wanted if wanted and way.is_plain and not words else _STRIDE
    while True:
        passed = await _next_in_redis(client, way, span, stride)
        is_last, live = len(passed) < stride, await _kept(client, way, passed)
        stretch = span if is_last else span.up_to(passed[-1])
        async for members in _with_archived(client, way, stretch, live, wanted or _STRIDE, words):
            yield members
        if is_last:
            return
        span = span.after(passed[-1])


async def first(client: Redis, way: Way, span: Span, most: int) -> list[str]:
    found: list[str] = []
    async for members in steps(client, way, span, most):
        if len(found := found + members) >= most:
            break
    return found[:most]


async def latest_of_each(client: Redis, most: dict[str, int]) -> dict[str, list[str]]:
    """The last members of many indexes, the latest first, with one visit to the archive."""
    span = Span(newest=True)
    async with client.pipeline(transaction=False) as pipe:
        for key, count in most.items():
            pipe.zrevrangebylex(key, "+", "-", 0, count)
        found = dict(zip(most, await pipe.execute(), strict=True))
    if not (most and (await access.state(client)).newest):
        return found

    def archived(sql: "Session") -> dict[str, list[str]]:
        return {key: sql.indexes.first(Way([key]), span, count) for key, count in most.items()}

    for key, rows in (await access.read(client, archived)).items():
        if rows:
            rows = await _that_count(client, Way([key]), rows)
            found[key] = span.in_order(found[key] + rows)[: most[key]]
    return found


async def _next_in_redis(client: Redis, way: Way, span: Span, stride: int) -> list[str]:
    async with client.pipeline(transaction=False) as pipe:
        for key in way.sources:
            if span.newest:
                pipe.zrevrangebylex(key, span.high, span.low, 0, stride)
            else:
                pipe.zrangebylex(key, span.low, span.high, 0, stride)
        found = [member for members in await pipe.execute() for member in members]
    return span.in_order(found)[:stride]


async def _kept(client: Redis, way: Way, members: list[str]) -> list[str]:
    """Those of these members of a way's sources that its other indexes in Redis let through."""
    if way.hidden:
        closed = await _among(client, way.hidden, members)
        dropped = set(closed) - set(await _among(client, way.own, closed))
        # One that has just left Redis is in no hidden index either.
        members = await _among(client, way.sources, [e for e in members if e not in dropped])
    for key in way.filters:
        members = await _among(client, [key], members)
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


async def _with_archived(
    client: Redis, way: Way, span: Span, live: list[str], most: int, words: Sequence[str]
) -> AsyncIterator[list[str]]:
    """The members from Redis, with those that the archive has in the same span among them."""
    can_be_archived = any(map(indexes.may_be_archived, way.sources)) and all(
        map(indexes.may_be_archived, way.filters)
    )
    newest = (await access.state(client)).newest if can_be_archived else ""
    if newest and indexes.is_in_order_of_time(way.sources[0]):
        if span.newest and (later := [each for each in live if each > f"{newest}~"]):
            yield later  # If these fill the page, it needs no archive.
            live = live[len(later) :]
        if span.low[1:] > f"{newest}~":
            newest = ""
    while newest:
        rows = await access.read(client, partial(_first_archived, way, span, most, words))
        found = span.in_order(live + await _that_count(client, way, rows))
        if len(rows) < most:
            live = found
            break
        yield [each for each in found if span.reaches(each, rows[-1])]
        live, span = [e for e in live if not span.reaches(e, rows[-1])], span.after(rows[-1])
    yield live


def _first_archived(
    way: Way, span: Span, most: int, words: Sequence[str], sql: "Session"
) -> list[str]:
    return sql.indexes.first(way, span, most, words)


async def _that_count(client: Redis, way: Way, rows: list[str]) -> list[str]:
    """The archive's members, without those of records that are in Redis and differ there."""

    async def unmarked(members: list[str]) -> list[str]:
        found = await markers.of(client, [indexes.owner(way.sources[0], e) for e in members])
        return [each for each, marker in zip(members, found, strict=True) if not marker]

    if not (doubtful := await unmarked(rows)):
        return rows
    live = await _kept(client, way, await _among(client, way.sources, doubtful))
    outdated = set(await unmarked(doubtful)) - set(live)
    return [each for each in rows if each not in outdated]
