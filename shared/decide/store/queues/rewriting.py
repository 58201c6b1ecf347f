"""Edits the entries of a stream, which Redis itself cannot do."""

import contextlib
import secrets
from collections.abc import Callable

import redis

from decide.store import keys
from decide.store.server.client import Fields, Redis

_PAGE_SIZE = 500


async def rewrite(
    client: Redis, key: str, edit: Callable[[Fields], Fields], *, keep_groups: bool = True
) -> None:
    """Builds the stream anew with the same IDs: XDEL would leave the bytes in Redis's memory."""
    scratch_key = f"{keys.SCRATCH}{secrets.token_hex(8)}"
    start = "-"
    changed = False
    while True:
        async with client.pipeline() as swap:
            await swap.watch(key)
            if entries := await swap.xrange(key, start, "+", _PAGE_SIZE):
                async with client.pipeline(transaction=False) as copy:
                    for entry_id, fields in entries:
                        edited = edit(fields)
                        copy.xadd(scratch_key, edited, entry_id)
                        changed |= edited != fields
                    await copy.expire(scratch_key, 3600).execute()
                start = f"({entries[-1][0]}"
            if len(entries) == _PAGE_SIZE:
                continue
            if not changed:
                await client.delete(scratch_key)
                return
            groups = await swap.xinfo_groups(key) if keep_groups else []
            lifetime = await swap.pttl(key)
            swap.multi()
            swap.rename(scratch_key, key).persist(key)
            if lifetime > 0:
                swap.pexpire(key, lifetime)
            for group in groups:
                swap.xgroup_create(key, group["name"], group["last-delivered-id"])
            with contextlib.suppress(redis.WatchError):
                await swap.execute()
                return
