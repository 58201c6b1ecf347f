"""Loads a backup into an empty store, whether or not a service is already running on it."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path

from decide.domain.errors import BadInput, Conflict
from decide.domain.model.team import EVERYTHING
from decide.domain.stored import Versioned
from decide.store import keys
from decide.store.access import roster
from decide.store.archive import access
from decide.store.archive.filters import Filter
from decide.store.archive.streams import END
from decide.store.decisions import records
from decide.store.operations import archive_lines, backup
from decide.store.operations.archive_lines import Line
from decide.store.progress import Progress
from decide.store.recovery import reconciling
from decide.store.server import pauses
from decide.store.server.client import Pipeline, Redis

_PAGE_SIZE = 500
_MERGED = (keys.CREDENTIALS, keys.PEOPLE, keys.ROSTER, keys.PRIVATE_PROJECTS, keys.HISTORY_KEYS)
"""Keys that are added to and not replaced, so that a new service's owner stays signed in."""
_IN_AN_EMPTY_STORE = (
    *_MERGED,
    keys.FORMAT,
    keys.SECRET,
    keys.AWAY,
    keys.ROSTER_VERSION,
    keys.ACCESS_LOG,
    keys.MEMBERSHIP,
    keys.POLICIES,
    keys.TELEGRAM_POLLING,
)


_ARCHIVES_LINE = '{"type": "' + archive_lines.PREFIX
_INTAKE = (keys.COMMANDS, keys.REQUESTS)


def _lines(path: Path, *, of_the_archive: bool) -> Iterator[Line]:
    """The backup's lines for the archive, or else those for Redis. Only those are parsed."""
    with gzip.open(path, "rt") as file:
        for text in file:
            if text.startswith(_ARCHIVES_LINE) == of_the_archive:
                line = json.loads(text)
                if "type" in line:
                    yield line


def _must_be_whole(path: Path, progress: Progress) -> None:
    last = "{}"
    try:
        with gzip.open(path, "rt") as file:
            first = json.loads(file.readline() or "{}")
            if first.get("kind") != backup.KIND:
                raise ValueError("it does not start as one")
            Versioned(format=first["format"])
            for count, last in enumerate(file):
                if not last.startswith(_ARCHIVES_LINE):
                    json.loads(last)
                progress("Checking the file", count)
        if not json.loads(last).get("end"):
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
    await access.run(lambda database: database.create())
    if await access.read_unchecked(_has_decisions):
        raise Conflict(
            "The archive is not empty. Move it aside, or set DECIDE_ARCHIVE_URL to a new one."
        )


def _has_decisions(sql: "access.Session") -> bool:
    return bool(sql.decisions.ids_after("", 1)) or sql.format_2.exist()


async def load(client: Redis, path: Path, progress: Progress) -> int:
    """Loads a backup, and returns how many decisions the store now holds."""
    _must_be_whole(path, progress)
    async with reconciling.alone(client):
        is_a_retry = await pauses.kind(client) == "restore"
        if not is_a_retry:
            await _must_be_empty(client)  # So that a store in use is not even paused.
        async with reconciling.paused(client, "restore"):
            try:
                if not is_a_retry:
                    await _must_be_empty(client)  # A question may have come in meanwhile.
            except Conflict:
                await client.delete(keys.PAUSED)
                raise
            await _load(client, path, progress)
    everything = Filter(is_unlisted=None)
    return await access.read_unchecked(lambda sql: sql.history.count(EVERYTHING, everything))


async def _load(client: Redis, path: Path, progress: Progress) -> None:
    await client.delete(keys.CHAIN_HEAD)
    await access.write(_start_afresh)
    count = 0
    for line in _lines(path, of_the_archive=True):
        await archive_lines.load(client, line)
        count += len(line["value"])
        progress("Loading the archive", count)
    streams = await _load_keys(client, path, progress)
    # The notifier's and the bridge's groups are in these, so each appears whole.
    for name in streams.difference(_INTAKE):
        if await client.exists(keys.SCRATCH + name):
            await client.rename(keys.SCRATCH + name, name)
    await reconciling.reconcile(client, None, progress, queue_prefix=keys.SCRATCH)
    await reconciling.void_unused_approvals(client)
    await roster.adopt_token_holders(client)
    for name in _INTAKE:
        # Added, and not put in place: questions may have arrived meanwhile.
        for _, fields in await client.xrange(keys.SCRATCH + name):
            await client.xadd(name, fields)
        await client.delete(keys.SCRATCH + name)
    if await client.exists(keys.GRAPH):  # A new version makes each process read all of it.
        await client.set(keys.GRAPH_VERSION, records.new_version())


def _start_afresh(sql: "access.Session") -> None:
    """Drops what an earlier try has loaded, and a running service's copy of its first tokens."""
    while loaded := sql.decisions.ids_after("", _PAGE_SIZE):
        sql.decisions.delete([match.id for match in loaded])
    sql.chain.delete_all()
    sql.streams.delete_up_to([keys.ACCESS_LOG], END)
    sql.registry.put({key: {} for key in sql.registry.everything()})
    sql.set_state(is_rebuilding=False)


async def _load_keys(client: Redis, path: Path, progress: Progress) -> set[str]:
    """Loads Redis's keys, and returns the names of the streams among them.

    A stream is built under a scratch name, so that no worker reads half of one.
    """
    streams = set()
    groups = {}
    async with client.pipeline(transaction=False) as pipe:
        for count, line in enumerate(_lines(path, of_the_archive=False)):
            progress("Loading Redis", count)
            if line["type"] != "stream":
                _load_plain_key(pipe, line)
            elif "groups" in line:
                groups[line["key"]] = line
            else:
                _load_stream_entries(pipe, line)
                streams.add(line["key"])
            if len(pipe) >= _PAGE_SIZE:
                await pipe.execute()
        for line in groups.values():
            _load_consumer_groups(pipe, line)
        await pipe.execute()
    return streams


def _load_plain_key(pipe: Pipeline, line: Line) -> None:
    name = line["key"]
    value = line["value"]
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


def _load_stream_entries(pipe: Pipeline, line: Line) -> None:
    scratch_key = keys.SCRATCH + line["key"]
    if line["value"] is None:
        pipe.delete(scratch_key)
    for entry_id, fields in line["value"] or ():
        pipe.xadd(scratch_key, fields, entry_id)


def _load_consumer_groups(pipe: Pipeline, line: Line) -> None:
    stream = keys.SCRATCH + line["key"]
    for group in line["groups"]:
        name = group["name"]
        read = group["entries-read"] if line["key"] == keys.EVENTS else None
        pipe.xgroup_create(stream, name, group["last-delivered-id"], True, read)
        if group["held"]:
            # Long idle, so the first worker claims what a dead one was holding.
            pipe.xclaim(
                stream, name, "restored", 0, group["held"], idle=60_000, force=True, justid=True
            )
    if line["expires"] > 0:
        pipe.pexpireat(stream, line["expires"])
