"""What a bead worker knows of the records, and how a rule's changes become a commit."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from decide.domain.handlers.ledger import Ledger, Ref, Unloaded
from decide.domain.model.decision import Decision
from decide.domain.stored import Receipt, Record
from decide.domain.tool_calls.rules import Rule
from decide.store import keys
from decide.store.access import access_log
from decide.store.archive import markers, stored
from decide.store.archive.rows import Row
from decide.store.decisions import activity, indexes
from decide.store.decisions.records import VERSION_LENGTH, decode, new_version
from decide.store.server.client import Redis
from decide.store.server.commit import Commit

T = TypeVar("T")

_PATIENCE = 2.0
"""Seconds to wait for the archive. Every other command waits meanwhile."""


class Snapshot:
    """Records as they were last seen, overlaid with the commits planned since.

    None of it has to be current, because a commit checks the version of all that it relied on.
    A planned commit's new version is a fresh token. If that commit loses a race the token never
    reaches Redis, so every later commit that built on it fails its own check too.
    """

    def __init__(self) -> None:
        self.known: dict[Ref, Record | None] = {}
        self._versions: dict[Ref, str] = {}
        self._archived: dict[Ref, Row] = {}

    async def load(self, client: Redis, refs: Iterable[Ref]) -> None:
        wanted = [ref for ref in set(refs) if ref not in self.known]
        found = await stored.anywhere(client, wanted, _PATIENCE)
        for ref in wanted:
            self.known[ref], self._versions[ref] = None, ""
        for ref, (row, is_archived) in found.items():
            self.known[ref] = decode(ref[0], row.stored)
            if is_archived:
                self._archived[ref] = row
            else:
                self._versions[ref] = row.stored[:VERSION_LENGTH]

    async def run(self, client: Redis, handler: Callable[[], T]) -> T:
        """Runs a handler, and runs it again from the top each time that it needs more records."""
        while True:
            try:
                return handler()
            except Unloaded as unloaded:
                await self.load(client, unloaded.refs)

    def assume_absent(self, refs: Iterable[Ref]) -> None:
        """Saves reading records that rarely exist. If one does, the commit is found stale."""
        for ref in refs:
            if ref not in self.known:
                self.known[ref], self._versions[ref] = None, ""

    def plan(self, ledger: Ledger, commit: Commit) -> None:
        """Adds a ledger's changes to a commit, and lets later ledgers see them."""
        commit.expected += map(self._expected, ledger.read)
        for ref, record in ledger.written.items():
            version, before = new_version() if record else "", self.known[ref]
            if before and (row := self._archived.pop(ref, None)):
                _bring_back(commit, before, row)
                before = None
            if record is None:
                commit.write("DEL", keys.record(ref))
            elif isinstance(record, Receipt):
                value = version + record.stored()
                commit.confirm("SET", keys.record(ref), value, "EX", str(record.retention))
            else:
                commit.write("SET", keys.record(ref), version + record.stored())
            indexes.update(commit, before, record)
            if isinstance(record, Rule) and record != before:
                assert before is None or isinstance(before, Rule)
                access_log.note_rule(commit, before, record, ledger.actor.name, ledger.now)
            self.known[ref], self._versions[ref] = record, version
        for event in ledger.events:
            encoded, decision = event.stored(), self.known[Decision, event.decision_id]
            assert isinstance(decision, Decision)
            activity.count(commit, event, decision)
            commit.write("XADD", keys.EVENTS, "*", "json", encoded)
            commit.write("RPUSH", keys.history(event.decision_id), encoded)

    def _expected(self, ref: Ref) -> tuple[str, ...]:
        version = self._versions[ref]
        if version or ref[0] not in markers.TABLES:
            return keys.record(ref), version
        marker = self._archived[ref].marker if ref in self._archived else ""
        return keys.record(ref), "", markers.field(ref), marker


def _bring_back(commit: Commit, record: Record, row: Row) -> None:
    """Puts back in Redis what was archived beside a record that is about to be written."""
    markers.unmark(commit, record)
    trail = row.parsed_trail()
    for event in trail.history:
        commit.write("RPUSH", keys.history(record.id), event)
    for name, value in trail.deliveries.items():
        commit.write("HSET", keys.deliveries(record.id), name, value)
    for name, value in trail.attention.items():
        commit.write("HSET", keys.attention(record.id), name, value)
