"""Reads and writes versioned records. Each is one string: a version token, then JSON."""

import random
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import TypeVar, cast

from decide.domain.model.decision import Decision, Event, Record
from decide.domain.rules import upgrades
from decide.domain.rules.ledger import Ledger, Ref
from decide.store import keys
from decide.store.decisions import activity, indexes
from decide.store.server import replication
from decide.store.server.commit import Commit
from decide.store.server.connection import Redis

R = TypeVar("R", bound=Record)

VERSION_LENGTH = 16
_STEP = 200


def _new_version() -> str:
    return f"{random.getrandbits(4 * VERSION_LENGTH):0{VERSION_LENGTH}x}"


def decode(table: type[R], stored: str) -> R:
    record = table.model_validate_json(stored[VERSION_LENGTH:])
    if record.format == 1 and isinstance(record, Decision):
        return cast(R, upgrades.decision(record))
    return record


async def get(client: Redis, table: type[R], record_id: str) -> R | None:
    stored = await client.get(keys.record((table, record_id)))
    return decode(table, stored) if stored else None


async def get_stored(client: Redis, table: type[R], ids: Sequence[str]) -> list[str]:
    found = await client.mget([keys.record((table, each)) for each in ids]) if ids else []
    return [stored for stored in found if stored]


async def get_many(client: Redis, table: type[R], ids: Sequence[str]) -> list[R]:
    return [decode(table, stored) for stored in await get_stored(client, table, ids)]


async def decisions_by_id(client: Redis, ids: Iterable[str]) -> dict[str, Decision]:
    return {each.id: each for each in await get_many(client, Decision, list(set(ids)))}


async def every(client: Redis, table: type[R]) -> AsyncIterator[R]:
    """A walk of the whole store, for operators' commands. A record may come twice."""
    cursor = None
    while cursor != 0:
        cursor, names = await client.scan(cursor or 0, keys.record((table, "*")), 2000)
        for stored in filter(None, await client.mget(names) if names else ()):
            yield decode(table, stored)


async def get_safely(client: Redis, table: type[R], record_id: str) -> R | None:
    """As `get`, but what it returns outlasts a failover."""
    [stored] = await replication.read(client, [keys.record((table, record_id))])
    return decode(table, stored) if stored else None


async def in_index(client: Redis, key: str) -> AsyncIterator[Decision]:
    """Every decision of an index, read in steps."""
    start = "-"
    while members := await client.zrangebylex(key, start, "+", 0, _STEP):
        for each in await get_many(client, Decision, [indexes.id_in(e) for e in members]):
            yield each
        start = f"({members[-1]}"


async def events_of(client: Redis, decision_id: str) -> list[Event]:
    stored = await client.lrange(keys.history(decision_id), 0, -1)
    return [Event.model_validate_json(event) for event in stored]


class Snapshot:
    """Records as they were last seen, overlaid with the commits planned since.

    None of it has to be current, because a commit checks the version of all that it relied on.
    A planned commit's new version is a fresh token. If that commit loses a race the token never
    reaches Redis, so every later commit that built on it fails its own check too.
    """

    def __init__(self) -> None:
        self.known: dict[Ref, Record | None] = {}
        self._versions: dict[Ref, str] = {}

    async def load(self, client: Redis, refs: Iterable[Ref]) -> None:
        if not (wanted := [ref for ref in set(refs) if ref not in self.known]):
            return
        for ref, stored in zip(wanted, await client.mget(map(keys.record, wanted)), strict=True):
            self.known[ref] = decode(ref[0], stored) if stored else None
            self._versions[ref] = stored[:VERSION_LENGTH] if stored else ""

    def assume_absent(self, refs: Iterable[Ref]) -> None:
        for ref in refs:
            if ref not in self.known:
                self.known[ref], self._versions[ref] = None, ""

    def plan(self, ledger: Ledger, commit: Commit) -> None:
        """Adds a ledger's changes to a commit, and lets later ledgers see them."""
        commit.expected += [(keys.record(ref), self._versions[ref]) for ref in ledger.read]
        for ref, record in ledger.written.items():
            version = _new_version() if record else ""
            if record is None:
                commit.write("DEL", keys.record(ref))
            else:
                expiry = ("EX", str(record.retention)) if record.retention else ()
                commit.write("SET", keys.record(ref), version + record.stored(), *expiry)
            indexes.update(commit, self.known[ref], record)
            self.known[ref], self._versions[ref] = record, version
        for event in ledger.events:
            encoded, decision = event.stored(), self.known[Decision, event.decision_id]
            assert isinstance(decision, Decision)
            activity.count(commit, event, decision)
            commit.write("XADD", keys.EVENTS, "*", "json", encoded)
            commit.write("RPUSH", keys.history(event.decision_id), encoded)
