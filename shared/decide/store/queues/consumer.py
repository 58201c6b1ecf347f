"""One member of a consumer group: reads new entries, and takes over those of dead members."""

import contextlib
import time
from collections.abc import Sequence
from typing import Any

import redis

from decide.store.server.client import Redis
from decide.store.server.commit import Entry
from decide.store.server.connection import LONGEST_BLOCK_MS

BATCH = 256
CLAIM_AFTER_MS = 3000
"""A batch takes milliseconds. Claiming from a member that is only slow is harmless."""
_CLAIM_EVERY = 1.0
_FORGET_AFTER_MS = 600_000


class Consumer:
    def __init__(
        self,
        client: Redis,
        streams: Sequence[str],
        group: str,
        name: str,
        claim_after_ms: int = CLAIM_AFTER_MS,
    ) -> None:
        self._client = client
        self._streams = streams
        self._group = group
        self._name = name
        self._claim_after_ms = claim_after_ms
        self._next_claim = 0.0
        self._joined = False

    async def read(self, block_ms: int | None = LONGEST_BLOCK_MS) -> list[Entry]:
        try:
            if not self._joined:
                await self._join()
            if time.monotonic() >= self._next_claim:
                if claimed := await self._claim():
                    return claimed
                self._next_claim = time.monotonic() + _CLAIM_EVERY
            reply = await self._client.xreadgroup(
                self._group, self._name, dict.fromkeys(self._streams, ">"), BATCH, block_ms
            )
        except redis.ResponseError as error:
            if not str(error).startswith(("NOGROUP", "UNBLOCKED")):
                raise
            self._joined = False  # Someone deleted the stream, or Redis came back empty.
            return []
        return [Entry(stream, self._group, *entry) for stream, rows in reply for entry in rows]

    async def _claim(self) -> list[Entry]:
        claimed = []
        for stream in self._streams:
            _, rows, *_ = await self._client.xautoclaim(
                stream, self._group, self._name, self._claim_after_ms, count=BATCH
            )
            claimed += [Entry(stream, self._group, *entry) for entry in rows]
        return claimed

    async def _join(self) -> None:
        for stream in self._streams:
            # From the start of the stream: entries may have arrived before any worker ran.
            with contextlib.suppress(redis.ResponseError):
                await self._client.xgroup_create(stream, self._group, "0", mkstream=True)
            for member in await self._client.xinfo_consumers(stream, self._group):
                if not member["pending"] and member["idle"] > _FORGET_AFTER_MS:
                    await self._client.xgroup_delconsumer(stream, self._group, member["name"])
        self._joined = True


async def group_info(client: Redis, stream: str, group: str) -> dict[str, Any]:
    """What Redis says of a group. It is empty if no worker has made the group yet."""
    groups = await client.xinfo_groups(stream) if await client.exists(stream) else []
    return next((info for info in groups if info["name"] == group), {})


async def oldest_unread(client: Redis, stream: str, group: str) -> str | None:
    """The ID of the first entry that a group has not acknowledged."""
    info = await group_info(client, stream, group)
    if info.get("pending") and (oldest_pending := (await client.xpending(stream, group))["min"]):
        return str(oldest_pending)
    unread = await client.xrange(stream, f"({info.get('last-delivered-id', '0-0')}", "+", 1)
    return unread[0][0] if unread else None
