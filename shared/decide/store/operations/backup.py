"""Copies a live store as it stands at one moment, as gzipped JSON lines that any server can load.

Everything is read once while Redis reports which keys change. Those are read again, the last of
them during a brief pause of writes. A later line for a key replaces an earlier one. The
archive follows.
"""

import contextlib
import gzip
import json
import zlib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import IO, Any

import redis

from decide.domain.errors import BadSettings, Unreachable
from decide.domain.model.team import EVERYTHING
from decide.domain.stored import FORMAT
from decide.store import keys
from decide.store.archive import copying, writing
from decide.store.decisions import indexes, seen
from decide.store.server.client import Redis
from decide.store.server.connection import now

Progress = Callable[[str, int], None]
"""Is told the step that is under way, and how many keys or rows that has dealt with."""

KIND = "decide backup"
QUEUES = (keys.COMMANDS, keys.REQUESTS, keys.EVENTS)

_STEP = 500
_ROUNDS, _FEW = 5, 300
_LONGEST_PAUSE = 4.0
"""Less than the archive's lease, which cannot be renewed meanwhile."""
_INVALIDATIONS = "__redis__:invalidate"
_READERS = {
    "string": ("GET",),
    "hash": ("HGETALL",),
    "list": ("LRANGE", 0, -1),
    "set": ("SMEMBERS",),
    "zset": ("ZRANGE", 0, -1, "WITHSCORES"),
}


def is_kept(key: str) -> bool:
    """Whether a key belongs in a backup. Indexes and timers are made again from the records."""
    return not key.startswith(keys.PASSING)


def is_a_backup(path: Path) -> bool:
    with contextlib.suppress(OSError, EOFError, zlib.error), gzip.open(path) as file:
        return KIND.encode() in file.read(100)
    return False


class _Copier:
    def __init__(self, client: Redis, file: IO[str], progress: Progress) -> None:
        self._client, self._file, self._progress = client, file, progress
        self.types: dict[str, str] = {}
        self._copied_to: dict[str, str] = {}

    def write(self, **line: Any) -> None:
        self._file.write(json.dumps(line, default=list) + "\n")

    async def copy(self, names: Collection[str]) -> None:
        wanted = list(filter(is_kept, names))
        for at in range(0, len(wanted), _STEP):
            await self._copy(wanted[at : at + _STEP])
            self._progress("Copying Redis", len(self.types))

    async def _copy(self, names: list[str]) -> None:
        async with self._client.pipeline(transaction=False) as pipe:
            for name in names:
                pipe.type(name)
            types = dict(zip(names, await pipe.execute(), strict=True))
            plain = [name for name in names if types[name] in _READERS]
            for name in plain:
                command, *arguments = _READERS[types[name]]
                pipe.execute_command(command, name, *arguments).pexpiretime(name)
            replies = await pipe.execute()
        for name, value, expiry in zip(plain, replies[::2], replies[1::2], strict=True):
            self.write(key=name, type=types[name], value=value, expires=expiry)
        for name, kind in types.items():
            if kind == "stream":
                await self._copy_stream(name)
            elif kind == "none" and name in self.types:
                self.write(key=name, type=self.types[name], value=None, expires=-1)
        self.types |= {name: kind for name, kind in types.items() if kind != "none"}

    async def _copy_stream(self, name: str) -> None:
        only_grows = name in (keys.EVENTS, keys.ACCESS_LOG) or name.startswith(keys.mail(""))
        if not only_grows or name not in self._copied_to:
            self.write(key=name, type="stream", value=None, expires=-1)
            self._copied_to[name] = "-"
        while entries := await self._client.xrange(name, self._copied_to[name], "+", _STEP):
            self.write(key=name, type="stream", value=entries)
            self._copied_to[name] = f"({entries[-1][0]}"
        groups = await self._client.xinfo_groups(name)
        for group in groups:
            held = await self._client.xpending_range(name, group["name"], "-", "+", 10**6)
            group["held"] = [each["message_id"] for each in held]
        self.write(
            key=name, type="stream", groups=groups, expires=await self._client.pexpiretime(name)
        )


async def _changed(listener: Any) -> set[str]:
    """The keys that were written since the last call. The pong comes after the last of them."""
    await listener.send_command("PING")
    found: set[str] = set()
    while (message := await listener.read_response())[0] != "pong":
        if message[0] == "message":
            found.update(message[2] or ())
    return set(filter(is_kept, found))


async def write(client: Redis, target: IO[bytes], progress: Progress) -> int:
    """Writes a backup, and returns how many decisions it holds."""
    # Nothing is archived meanwhile, so the archive stays as it was at Redis's moment.
    async with (lease := writing.lease(client)).held():
        with gzip.open(target, "wt", compresslevel=3) as file:
            copier, count = _Copier(client, file, progress), 0
            copier.write(kind=KIND, format=FORMAT)
            try:
                decisions = await _copy_redis(client, copier)
            except redis.ResponseError as error:
                raise BadSettings(
                    f"Redis refused a command of the backup ({error}). Its user must be allowed "
                    "CLIENT ID, CLIENT TRACKING, CLIENT PAUSE and CLIENT UNPAUSE."
                ) from None
            async for line in copying.lines(client):
                copier.write(**line)
                progress("Copying the archive", count := count + len(line["value"]))
            if not await lease.is_held():
                raise Unreachable("Decisions may have been archived during the backup. Try again.")
            copier.write(end=True)
    return decisions


async def _copy_redis(client: Redis, copier: _Copier) -> int:
    await client.client_unpause()  # If pausing is forbidden, that is found out before any work.
    pool: Any = client.connection_pool
    listener = await pool.get_connection()
    try:
        await listener.send_command("CLIENT", "ID")
        tracking = (
            "ON",
            "REDIRECT",
            await listener.read_response(),
            "BCAST",
            "PREFIX",
            keys.PREFIX,
        )
        await listener.send_command("CLIENT", "TRACKING", *tracking)
        await listener.read_response()
        await listener.send_command("SUBSCRIBE", _INVALIDATIONS)
        await listener.read_response()
        await copier.copy({name async for name in client.scan_iter(f"{keys.PREFIX}*", 5000)})
        for _ in range(_ROUNDS):
            await copier.copy(changed := await _changed(listener))
            if len(changed) < _FEW:
                break
        return await _finish(client, copier, listener)
    finally:
        await listener.disconnect()


async def _finish(client: Redis, copier: _Copier, listener: Any) -> int:
    """Copies the last changes while writes are paused, and counts the decisions at that moment."""
    paused_at = await now(client)
    await client.client_pause(int(_LONGEST_PAUSE * 1000), all=False)
    try:
        # Acknowledging an entry does not count as a change of its stream.
        await copier.copy({*await _changed(listener), *QUEUES})
        count = await seen.count(client, EVERYTHING, indexes.EVERYTHING)
        if await now(client) - paused_at >= _LONGEST_PAUSE:
            raise Unreachable("The store changes too fast to be copied just now. Try again.")
    finally:
        await client.client_unpause()
    return count
