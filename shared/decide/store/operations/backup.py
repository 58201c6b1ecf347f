"""Copies a live store as it stands at one moment, as gzipped JSON lines that any server can load.

The archive is copied first, and nothing leaves Redis meanwhile. So Redis, which is copied next, has
all that changed since. Its keys are read once while it reports which of them change. Those are read
again, the last of them during a brief pause of writes. A later line for a key replaces an earlier.
"""

import contextlib
import gzip
import json
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import IO, Any

import redis

from decide.domain.errors import BadSettings, Paused, Unreachable
from decide.domain.model.decision import Decision
from decide.domain.stored import FORMAT
from decide.store import keys, startup
from decide.store.archive import consistency
from decide.store.operations import archive_lines
from decide.store.progress import Progress
from decide.store.server import pauses
from decide.store.server.client import Redis
from decide.store.server.connection import now
from decide.store.server.leases import Lease

KIND = "decide backup"
QUEUES = (keys.COMMANDS, keys.REQUESTS, keys.EVENTS)

_PAGE_SIZE = 500
_ROUNDS = 5
_FEW_CHANGES = 300
_LEASE = 8.0
_LONGEST_PAUSE = 4.0
"""Less than the lease, which cannot be renewed meanwhile."""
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
    return not key.startswith(keys.NOT_BACKED_UP)


def is_a_backup(path: Path) -> bool:
    with contextlib.suppress(OSError, EOFError, zlib.error), gzip.open(path) as file:
        return KIND.encode() in file.read(100)
    return False


class _Copier:
    def __init__(self, client: Redis, file: IO[str], progress: Progress) -> None:
        self._client = client
        self._file = file
        self._progress = progress
        self.types: dict[str, str] = {}
        self.decision_ids = set[str]()
        self._copied_to: dict[str, str] = {}

    def write(self, **line: Any) -> None:
        self._file.write(json.dumps(line, default=list) + "\n")

    async def copy_archive(self) -> None:
        count = 0
        async for line in archive_lines.lines():
            self.decision_ids.update(line.pop("ids", ()))
            self.write(**line)
            count += len(line["value"])
            self._progress("Copying the archive", count)

    async def copy(self, names: Collection[str]) -> None:
        wanted = list(filter(is_kept, names))
        for at in range(0, len(wanted), _PAGE_SIZE):
            await self._copy(wanted[at : at + _PAGE_SIZE])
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
            if name.startswith(keys.record((Decision, ""))):
                self.decision_ids.add(keys.id_in(name))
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
        while entries := await self._client.xrange(name, self._copied_to[name], "+", _PAGE_SIZE):
            self.write(key=name, type="stream", value=entries)
            self._copied_to[name] = f"({entries[-1][0]}"
        groups = await self._client.xinfo_groups(name)
        for group in groups:
            pending = await self._client.xpending_range(name, group["name"], "-", "+", 10**6)
            group["held"] = [entry["message_id"] for entry in pending]
        expires = await self._client.pexpiretime(name)
        self.write(key=name, type="stream", groups=groups, expires=expires)


async def _changed(listener: Any) -> set[str]:
    """The keys that were written since the last call. The pong comes after the last of them."""
    await listener.send_command("PING")
    changed: set[str] = set()
    while (message := await listener.read_response())[0] != "pong":
        if message[0] == "message":
            changed.update(message[2] or ())
    return set(filter(is_kept, changed))


async def write(client: Redis, target: IO[bytes], progress: Progress) -> int:
    """Writes a backup, and returns how many decisions it holds."""
    await startup.upgrade(client, progress)
    state, mismatch = await consistency.compare(client)
    if mismatch:
        raise Paused(consistency.REASONS[mismatch])
    if reason := await client.get(keys.PAUSED):
        raise pauses.error(reason)
    lease = Lease(client, keys.BACKUP_LEASE, _LEASE)
    async with lease.held():
        with gzip.open(target, "wt", compresslevel=3) as file:
            copier = _Copier(client, file, progress)
            copier.write(kind=KIND, format=FORMAT)
            if state:
                await copier.copy_archive()
            try:
                await _copy_redis(client, copier)
            except redis.ResponseError as error:
                raise BadSettings(
                    f"Redis refused a command of the backup ({error}). Its user must be allowed "
                    "CLIENT ID, CLIENT TRACKING, CLIENT PAUSE and CLIENT UNPAUSE."
                ) from None
            if state:  # Last, so that every question that was copied has its files.
                async for line in archive_lines.attachment_lines():
                    copier.write(**line)
            if not await lease.is_held():
                raise Unreachable("Decisions may have left Redis during the backup. Try again.")
            copier.write(end=True)
    return len(copier.decision_ids)


async def _copy_redis(client: Redis, copier: _Copier) -> None:
    await client.client_unpause()  # If pausing is forbidden, that is found out before any work.
    pool: Any = client.connection_pool
    listener = await pool.get_connection()
    try:
        await listener.send_command("CLIENT", "ID")
        client_id = await listener.read_response()
        tracking = ("ON", "REDIRECT", client_id, "BCAST", "PREFIX", keys.PREFIX)
        await listener.send_command("CLIENT", "TRACKING", *tracking)
        await listener.read_response()
        await listener.send_command("SUBSCRIBE", _INVALIDATIONS)
        await listener.read_response()
        await copier.copy({name async for name in client.scan_iter(f"{keys.PREFIX}*", 5000)})
        for _ in range(_ROUNDS):
            changed = await _changed(listener)
            await copier.copy(changed)
            if len(changed) < _FEW_CHANGES:
                break
        await _finish(client, copier, listener)
    finally:
        await listener.disconnect()


async def _finish(client: Redis, copier: _Copier, listener: Any) -> None:
    """Copies the last changes while writes are paused."""
    paused_at = await now(client)
    await client.client_pause(int(_LONGEST_PAUSE * 1000), all=False)
    try:
        # Acknowledging an entry does not count as a change of its stream.
        await copier.copy({*await _changed(listener), *QUEUES})
        if await now(client) - paused_at >= _LONGEST_PAUSE:
            raise Unreachable("The store changes too fast to be copied just now. Try again.")
    finally:
        await client.client_unpause()
