"""A bead worker's cache of records, and how a handler's changes (its ledger) become a commit."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from decide.domain.handlers.ledger import Ledger, Ref, Unloaded
from decide.domain.model.decision import Decision
from decide.domain.model.sessions import Session
from decide.domain.stored import Pointer, Receipt, Record, UsedId
from decide.domain.tool_calls.rules import Rule
from decide.store import keys
from decide.store.access import access_log
from decide.store.archive import access, evicted
from decide.store.archive.rows import DecisionRow
from decide.store.decisions import activity, indexes
from decide.store.decisions.records import VERSION_LENGTH, decode, new_version
from decide.store.rules import new_rules
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.sessions import session_list

T = TypeVar("T")


class Snapshot:
    """Records as they were last seen, overlaid with the commits planned since.

    None of it has to be current, because a commit checks the version of all that it relied on.
    A planned commit's new version is a fresh token. If that commit loses a race the token never
    reaches Redis, so every later commit that built on it fails its own check too.
    """

    def __init__(self) -> None:
        self.known: dict[Ref, Record | None] = {}
        self._versions: dict[Ref, str] = {}
        self._absent_at: dict[Ref, int] = {}
        """For each record that could have been evicted: the position at which Redis lacked it."""
        self._archived_rows: dict[str, DecisionRow] = {}

    async def load(self, client: Redis, refs: Iterable[Ref], *, from_archive: bool = True) -> None:
        """Without `from_archive`, a record that only the archive could have stays unloaded."""
        wanted = {ref for ref in refs if ref not in self.known}
        if not wanted:
            return
        stored_as = {ref: (Decision, ref[1]) if ref[0] is UsedId else ref for ref in wanted}
        loaded = await evicted.load(client, list(set(stored_as.values())))
        in_archive = [ref for ref in loaded.maybe_evicted if ref in wanted]
        to_fetch = in_archive if from_archive else []
        archived = await evicted.fetch(client, to_fetch, access.SHORT_TIMEOUT)
        self._archived_rows |= archived.rows
        for ref in wanted if from_archive else wanted.difference(in_archive):
            stored = loaded.in_redis.get(stored_as[ref], "")
            if ref[0] is UsedId:
                is_used = stored or stored_as[ref] in loaded.maybe_evicted
                self.known[ref] = UsedId(id=ref[1]) if is_used else None
                continue
            self.known[ref] = decode(ref[0], stored) if stored else archived.records.get(ref)
            self._versions[ref] = stored[:VERSION_LENGTH]
            if not stored and ref[0] in evicted.TABLES:
                self._absent_at[ref] = loaded.position

    async def run(self, client: Redis, handler: Callable[[], T]) -> T:
        """Runs a handler, and runs it again from the top each time that it needs more records."""
        while True:
            try:
                return handler()
            except Unloaded as unloaded:
                await self.load(client, unloaded.refs)

    def plan(self, ledger: Ledger, commit: Commit) -> None:
        """Adds a ledger's changes to a commit, and lets later ledgers see them."""
        stored_refs = [ref for ref in ledger.read if ref[0] is not UsedId]
        commit.expected += [(keys.record(ref), self._versions[ref]) for ref in stored_refs]
        absent_at = [self._absent_at[ref] for ref in stored_refs if ref in self._absent_at]
        commit.read_at = min(absent_at, default=None)
        for ref, record in ledger.written.items():
            self._write(ledger, commit, ref, record)
        for event in ledger.events:
            decision = self.known[Decision, event.decision_id]
            assert isinstance(decision, Decision)
            activity.count(commit, event, decision)
            encoded = event.stored()
            commit.write("XADD", keys.EVENTS, "*", "json", encoded)
            commit.write("RPUSH", keys.history(event.decision_id), encoded)

    def _write(self, ledger: Ledger, commit: Commit, ref: Ref, record: Record | None) -> None:
        before = self.known[ref]
        version = new_version() if record else ""
        if ref[0] is Decision and (row := self._archived_rows.pop(ref[1], None)):
            restore_beside(commit, row)
            before = None
        if record is None:
            commit.write("DEL", keys.record(ref))
        elif isinstance(record, Receipt):
            value = version + record.stored()
            commit.confirm("SET", keys.record(ref), value, "EX", str(record.retention))
        else:
            expiry = ("EX", str(record.lifetime)) if record.lifetime else ()
            commit.write("SET", keys.record(ref), version + record.stored(), *expiry)
        indexes.update(commit, before, record)
        if isinstance(record, Session):
            session_list.note(commit, record, ledger.now)
        if isinstance(record, Pointer):
            commit.write("SADD", keys.pointers(record.decision_id), record.id)
        if isinstance(record, Rule) and record != before:
            assert before is None or isinstance(before, Rule)
            access_log.note_rule(commit, before, record, ledger.actor.name, ledger.now)
            new_rules.note(commit, record, ledger.now)
        self.known[ref] = record
        self._versions[ref] = version
        self._absent_at.pop(ref, None)


def restore_beside(commit: Commit, row: DecisionRow) -> None:
    """Puts back in Redis the history and deliveries of a decision that is returning to it."""
    for event in row.history:
        commit.write("RPUSH", keys.history(row.id), event)
    for name, value in row.deliveries.items():
        commit.write("HSET", keys.deliveries(row.id), name, value)
