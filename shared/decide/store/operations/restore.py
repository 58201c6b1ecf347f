"""Loads a backup into an empty store, whether or not a service is already running on it."""

import gzip
import json
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from decide.domain.errors import BadInput, BadSettings, Conflict
from decide.domain.model.decision import Decision
from decide.domain.model.people import PrivateProject
from decide.domain.model.team import EVERYTHING
from decide.domain.stored import Versioned, Work
from decide.domain.tool_calls.rules import Rule
from decide.settings.environment import archive_url
from decide.store import keys
from decide.store.access import roster
from decide.store.archive import access, adoption, copying, writing
from decide.store.decisions import indexes, records, seen
from decide.store.operations import backup
from decide.store.operations.backup import Progress
from decide.store.server import commit as commits
from decide.store.server.client import Pipeline, Redis
from decide.store.server.commit import Commit
from decide.store.upgrades import from_format_2
from decide.store.upgrades import steps as upgrades

Line = dict[str, Any]

_STEP = 500
_MERGED = (keys.CREDENTIALS, keys.PEOPLE, keys.ROSTER, keys.PRIVATE_PROJECTS)
"""Keys that are added to and not replaced, so that a new service's owner stays signed in."""
_IN_AN_EMPTY_STORE = (
    *_MERGED,
    keys.FORMAT,
    keys.SECRET,
    keys.AWAY,
    keys.ROSTER_VERSION,
    keys.ACCESS_LOG,
    keys.MEMBERSHIP,
    keys.TELEGRAM_POLLING,
)


_ARCHIVES_LINE = '{"type": "archived'


def _lines(path: Path, *types: str) -> Iterator[Line]:
    """The lines of these types. The archive's are many, and are parsed only if they are wanted."""
    with gzip.open(path, "rt") as file:
        for text in file:
            is_the_archives = text.startswith(_ARCHIVES_LINE)
            if is_the_archives and copying.ROWS not in types:
                return
            if (line := json.loads(text)).get("type") in types:
                yield line


def _checked(path: Path, progress: Progress) -> bool:
    """Refuses a file that is not a whole backup, and says whether it has an archive."""
    has_an_archive, last = False, "{}"
    try:
        with gzip.open(path, "rt") as file:
            if (first := json.loads(file.readline() or "{}")).get("kind") != backup.KIND:
                raise ValueError("it does not start as one")
            Versioned(format=first["format"])
            for count, last in enumerate(file):
                if last.startswith(_ARCHIVES_LINE):
                    has_an_archive = True
                else:
                    json.loads(last)
                progress("Checking the file", count)
        if not json.loads(last).get("end"):
            raise ValueError("its end is missing")
    except (OSError, ValueError, EOFError, zlib.error, AttributeError, LookupError) as error:
        raise BadInput(
            f"{path} is not a whole decide backup ({error}). Nothing was restored."
        ) from None
    return has_an_archive


async def _must_be_empty(client: Redis) -> None:
    if await client.exists(keys.ARCHIVED):
        raise Conflict(
            "The store is not empty (it has archived decisions). Restore into a new one."
        )
    async for name in client.scan_iter(f"{keys.PREFIX}*", 5000):
        idle = name in backup.QUEUES and not await client.xlen(name)
        if backup.is_kept(name) and name not in _IN_AN_EMPTY_STORE and not idle:
            raise Conflict(f"The store is not empty (it holds {name}). Restore into a new one.")


async def load(client: Redis, path: Path, progress: Progress) -> int:
    """Loads a backup, and returns how many decisions the store now holds."""
    has_an_archive = _checked(path, progress)
    if has_an_archive and not archive_url():
        raise BadSettings(
            "This backup has an archive. Set DECIDE_ARCHIVE_URL to where it should go."
        )
    if not await client.exists(keys.RESTORING):
        await _must_be_empty(client)  # So that a store in use is not even paused.
        if archive_url() and (has_an_archive or not access.is_yet_to_be_made()):
            async with writing.writer(client) as writer:
                await copying.must_be_empty(writer)
    # From here no bead worker commits. A restore that was cut short is simply run again.
    if await client.set(keys.RESTORING, 1, nx=True):
        try:
            await _must_be_empty(client)
        except Conflict:
            await client.delete(keys.RESTORING)
            raise
    await _close_private_projects(client, path)
    # Whatever sets a worker going comes after all that the worker would then read or write.
    await _load_types(client, path, progress, "string", "hash", "list")
    if has_an_archive:
        await _load_the_archive(client, path, progress)
    streams = await _load_types(client, path, progress, "stream")
    intake = streams & {keys.COMMANDS, keys.REQUESTS}
    await _put_in_place(client, streams - intake - {keys.EVENTS})
    await _load_types(client, path, progress, "zset", "set")
    await _put_in_place(client, streams & {keys.EVENTS})
    await _reindex(client, progress)
    await upgrades.bring_up_to_date(client, keys.SCRATCH + keys.REQUESTS)
    for name in intake:
        # Added, and not put in place: questions may have arrived meanwhile.
        for _, fields in await client.xrange(keys.SCRATCH + name):
            await client.xadd(name, fields)
        await client.delete(keys.SCRATCH + name)
    roster.announce(commit := Commit())
    if await client.exists(keys.GRAPH):  # A new version makes each process read all of it.
        commit.write("SET", keys.GRAPH_VERSION, records.new_version())
    commit.write("DEL", keys.RESTORING)
    await commits.apply(client, [commit])
    return await seen.count(client, EVERYTHING, indexes.EVERYTHING)


async def _close_private_projects(client: Redis, path: Path) -> None:
    """Comes before any decision is loaded, since a running service would show that to anyone."""
    wanted = (keys.PRIVATE_PROJECTS, keys.MEMBERSHIP)
    lines = _lines(path, "string", "hash")
    stored = {line["key"]: line["value"] for line in lines if line["key"] in wanted}
    projects = from_format_2.private_projects(stored.get(keys.MEMBERSHIP) or "")
    for name, project in (stored.get(keys.PRIVATE_PROJECTS) or {}).items():
        projects[name] = PrivateProject.model_validate_json(project)
    commit = Commit()
    for name, project in projects.items():
        roster.put_project(commit, name, project)
    await commits.apply(client, [commit])


async def _load_the_archive(client: Redis, path: Path, progress: Progress) -> None:
    lines = _lines(path, copying.ROWS, copying.ENTRIES)
    first = next(lines)  # Reading that far can take longer than a writer's lease lasts.
    async with writing.writer(client) as writer:
        count = 0
        for line in chain([first], lines):
            await copying.load(writer, line)
            progress("Loading the archive", count := count + len(line["value"]))
        await adoption.pair(writer, partial(progress, "Indexing the archive"))


async def _load_types(client: Redis, path: Path, progress: Progress, *types: str) -> set[str]:
    """Loads the keys of these types, and returns the names of the streams among them.

    A stream is built under a scratch name, so that no worker reads half of one.
    """
    streams, groups = set(), {}
    async with client.pipeline(transaction=False) as pipe:
        for count, line in enumerate(_lines(path, *types)):
            progress(f"Loading each {' and '.join(types)}", count)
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


async def _reindex(client: Redis, progress: Progress) -> None:
    count = 0
    async with client.pipeline(transaction=False) as pipe:
        for table in (Work, Rule, Decision):
            async for record in records.every(client, table):
                progress("Indexing", count := count + 1)
                for (key, member), score in indexes.entries(record).items():
                    pipe.zadd(key, {member: score})
                if len(pipe) >= _STEP:
                    await pipe.execute()
        await pipe.execute()
