"""Loads a backup into an empty store, whether or not a service is already running on it."""

import gzip
import json
import zlib
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from decide.domain.errors import BadInput, Conflict
from decide.domain.model.decision import Decision
from decide.domain.model.standing_rules import Rule
from decide.domain.model.stored import Versioned, Work
from decide.store import keys
from decide.store.access import roster
from decide.store.decisions import indexes, records
from decide.store.operations import backup, upgrades
from decide.store.server import commit as commits
from decide.store.server.client import Pipeline, Redis
from decide.store.server.commit import Commit

Line = dict[str, Any]

_STEP = 500
_MERGED = (keys.CREDENTIALS, keys.PEOPLE, keys.ROSTER)
"""Keys that are added to and not replaced, so that a new service's owner stays signed in."""
_IN_AN_EMPTY_STORE = (
    *_MERGED,
    keys.FORMAT,
    keys.SECRET,
    keys.AWAY,
    keys.ROSTER_VERSION,
    keys.ACCESS_LOG,
    keys.MEMBERSHIP,
)


def _lines(path: Path, *types: str) -> Iterator[Line]:
    with gzip.open(path, "rt") as file:
        yield from (
            line for line in map(json.loads, file) if not types or line.get("type") in types
        )


def _must_be_whole(path: Path) -> None:
    try:
        lines = _lines(path)
        if (first := next(lines, {})).get("kind") != backup.KIND:
            raise ValueError("it does not start as one")
        Versioned(format=first["format"])
        if not deque(lines, 1).pop().get("end"):
            raise ValueError("its end is missing")
    except (OSError, ValueError, EOFError, zlib.error, AttributeError, LookupError) as error:
        raise BadInput(
            f"{path} is not a whole decide backup ({error}). Nothing was restored."
        ) from None


async def _must_be_empty(client: Redis) -> None:
    async for name in client.scan_iter(f"{keys.PREFIX}*", 5000):
        idle = name in backup.QUEUES and not await client.xlen(name)
        if backup.is_kept(name) and name not in _IN_AN_EMPTY_STORE and not idle:
            raise Conflict(f"The store is not empty (it holds {name}). Restore into a new one.")


async def load(client: Redis, path: Path) -> int:
    """Loads a backup, and returns how many decisions the store now holds."""
    _must_be_whole(path)
    if not await client.exists(keys.RESTORING):
        await _must_be_empty(client)  # So that a store in use is not even paused.
    # From here no bead worker commits. A restore that was cut short is simply run again.
    if await client.set(keys.RESTORING, 1, nx=True):
        try:
            await _must_be_empty(client)
        except Conflict:
            await client.delete(keys.RESTORING)
            raise
    # Whatever sets a worker going comes after all that the worker would then read or write.
    await _load_types(client, path, "string", "hash", "list")
    streams = await _load_types(client, path, "stream")
    intake = streams & {keys.COMMANDS, keys.REQUESTS}
    await _put_in_place(client, streams - intake - {keys.EVENTS})
    await _load_types(client, path, "zset", "set")
    await _put_in_place(client, streams & {keys.EVENTS})
    count = await _reindex(client)
    await upgrades.bring_up_to_date(client, keys.SCRATCH + keys.REQUESTS)
    for name in intake:
        # Added, and not put in place: questions may have arrived meanwhile.
        for _, fields in await client.xrange(keys.SCRATCH + name):
            await client.xadd(name, fields)
        await client.delete(keys.SCRATCH + name)
    roster.announce(commit := Commit())
    commit.write("DEL", keys.RESTORING)
    await commits.apply(client, [commit])
    return count


async def _load_types(client: Redis, path: Path, *types: str) -> set[str]:
    """Loads the keys of these types, and returns the names of the streams among them.

    A stream is built under a scratch name, so that no worker reads half of one.
    """
    streams, groups = set(), {}
    async with client.pipeline(transaction=False) as pipe:
        for line in _lines(path, *types):
            if line["type"] != "stream":
                _plain(pipe, line)
            elif "groups" in line:
                groups[line["key"]] = line
            else:
                _entries(pipe, line)
                streams.add(line["key"])
            if len(pipe) >= _STEP:
                await pipe.execute()
        for line in groups.values():
            _groups(pipe, line)
        await pipe.execute()
    return streams


def _plain(pipe: Pipeline, line: Line) -> None:
    name, value = line["key"], line["value"]
    if name not in _MERGED:
        pipe.delete(name)
    if not value:
        return
    match line["type"]:
        case "string":
            pipe.set(name, value)
        case "hash":
            pipe.hset(name, mapping=value)
        case "list":
            pipe.rpush(name, *value)
        case "set":
            pipe.sadd(name, *value)
        case "zset":
            pipe.zadd(name, dict(zip(value[::2], map(float, value[1::2]), strict=True)))
    if line["expires"] > 0:
        pipe.pexpireat(name, line["expires"])


def _entries(pipe: Pipeline, line: Line) -> None:
    aside = keys.SCRATCH + line["key"]
    if line["value"] is None:
        pipe.delete(aside)
    for entry_id, fields in line["value"] or ():
        pipe.xadd(aside, fields, entry_id)


def _groups(pipe: Pipeline, line: Line) -> None:
    aside = keys.SCRATCH + line["key"]
    for group in line["groups"]:
        name = group["name"]
        read = group["entries-read"] if line["key"] == keys.EVENTS else None
        pipe.xgroup_create(aside, name, group["last-delivered-id"], True, read)
        if group["held"]:
            # Long idle, so the first worker claims what a dead one was holding.
            pipe.xclaim(
                aside, name, "restored", 0, group["held"], idle=60_000, force=True, justid=True
            )
    if line["expires"] > 0:
        pipe.pexpireat(aside, line["expires"])


async def _put_in_place(client: Redis, streams: set[str]) -> None:
    for name in streams:
        if await client.exists(keys.SCRATCH + name):
            await client.rename(keys.SCRATCH + name, name)


async def _reindex(client: Redis) -> int:
    async with client.pipeline(transaction=False) as pipe:
        for table in (Work, Rule, Decision):
            async for record in records.every(client, table):
                for (key, member), score in indexes.entries(record).items():
                    pipe.zadd(key, {member: score})
                if len(pipe) >= _STEP:
                    await pipe.execute()
        await pipe.execute()
    return int(await client.zcard(indexes.EVERYTHING))
