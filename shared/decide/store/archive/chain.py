"""Keeps the two things that the history's hash chain needs outside the database.

The keys are in DECIDE_HISTORY_KEY, or else in both Redis and the data folder, so that either may be
lost. The head is in Redis, and shows whether links were cut off the end.
"""

import contextlib
import secrets
from collections.abc import Callable
from typing import TypeVar

from decide.domain.errors import ArchiveDown
from decide.settings import home
from decide.settings.environment import environment
from decide.store import keys
from decide.store.archive import access
from decide.store.archive.links import Entry, Head, Keyring, Signer
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit

T = TypeVar("T")

KEY_FILE = "history.key"


def _keys_in_file() -> set[str]:
    try:
        return set((home.folder() / KEY_FILE).read_text("utf-8-sig", "replace").split())
    except OSError:
        return set()


async def keyring(client: Redis) -> Keyring:
    """The keys that exist, for verifying. An operator's own keys rule out all others."""
    if own_keys := environment().history_key:
        return Keyring(own_keys.split())
    return Keyring(sorted(await client.smembers(keys.HISTORY_KEYS) | _keys_in_file()))


async def _keyring_for_signing(client: Redis) -> Keyring:
    """Makes the first key if there is none, and copies each key to wherever it is missing."""
    if own_keys := environment().history_key:
        return Keyring(own_keys.split())
    in_redis = await client.smembers(keys.HISTORY_KEYS)
    in_file = _keys_in_file()
    if not (in_redis or in_file) and await head(client):
        raise ArchiveDown(
            "The history is signed with a key that this process lacks. Give it DECIDE_HISTORY_KEY."
        )
    known = in_redis | in_file or {secrets.token_hex(32)}
    if known != in_redis:
        commit = Commit(writes=[("SADD", keys.HISTORY_KEYS, *known)])
        await commits.apply(client, [commit.even_when_full()])
    if known != in_file:
        with contextlib.suppress(OSError):  # A container may have no folder to write to.
            home.write_privately(home.folder() / KEY_FILE, "\n".join(sorted(known)) + "\n")
    return Keyring(sorted(known))


async def head(client: Redis) -> Head | None:
    latest = await client.zrange(keys.CHAIN_HEAD, -1, -1)
    if not latest:
        return None
    number, _, signature = latest[0].partition(":")
    return Head(int(number), signature)


async def write(
    client: Redis, work: Callable[["access.Session"], T], expected_writes: int | None = None
) -> T:
    """Like `access.write`, but each decision that the transaction stores gets a link."""
    signer = Signer(await _keyring_for_signing(client), await head(client) or Head())

    def signed(sql: "access.Session") -> tuple[T, Head | None]:
        sql.chain.signer = signer
        return work(sql), sql.chain.appended

    result, latest = await access.write(signed, expected_writes)
    if latest:
        await _store_head(client, latest)
    return result


async def _store_head(client: Redis, latest: Head) -> None:
    """A sorted set keeps the highest number, whichever of two writers comes last."""
    commit = Commit()
    commit.write("ZADD", keys.CHAIN_HEAD, str(latest.number), str(latest))
    commit.write("ZREMRANGEBYRANK", keys.CHAIN_HEAD, "0", "-2")
    await commits.apply(client, [commit.even_when_full()])


async def adopt_head(client: Redis) -> None:
    """Takes the archive's head as the known one, for a Redis that was rebuilt from it."""
    latest = await access.read_unchecked(lambda sql: sql.chain.head())
    if latest.number:
        await _store_head(client, latest)


async def note_recovery(client: Redis, *, is_archive_older: bool) -> None:
    """Puts on the chain that an operator has accepted a loss. An older archive lacks some links."""
    await _keyring_for_signing(client)  # While the head is there to show that a key is missing.
    if is_archive_older:
        await client.delete(keys.CHAIN_HEAD)
    await write(client, lambda sql: sql.chain.append([Entry("recovered")]))
