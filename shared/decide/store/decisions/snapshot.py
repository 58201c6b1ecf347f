"""What a bead worker knows of the records, and how a rule's changes become a commit."""

from collections.abc import Iterable

from decide.domain.model.decision import Decision
from decide.domain.model.standing_rules import Rule
from decide.domain.model.stored import Record
from decide.domain.rules.ledger import Ledger, Ref
from decide.store import keys
from decide.store.access import access_log
from decide.store.decisions import activity, indexes
from decide.store.decisions.records import VERSION_LENGTH, decode, new_version
from decide.store.server.client import Redis
from decide.store.server.commit import Commit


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
        """Saves reading records that rarely exist. If one does, the commit is found stale."""
        for ref in refs:
            if ref not in self.known:
                self.known[ref], self._versions[ref] = None, ""

    def plan(self, ledger: Ledger, commit: Commit) -> None:
        """Adds a ledger's changes to a commit, and lets later ledgers see them."""
        commit.expected += [(keys.record(ref), self._versions[ref]) for ref in ledger.read]
        for ref, record in ledger.written.items():
            version = new_version() if record else ""
            if record is None:
                commit.write("DEL", keys.record(ref))
            else:
                expiry = ("EX", str(record.retention)) if record.retention else ()
                commit.write("SET", keys.record(ref), version + record.stored(), *expiry)
            indexes.update(commit, before := self.known[ref], record)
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
