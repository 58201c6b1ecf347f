"""Stores decisions, and fetches them by their IDs."""

import hashlib
import json
import time
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, select, update

from decide.domain.model import events
from decide.domain.model.decision import Decision
from decide.domain.stored import Pointer
from decide.store.archive.filters import SLOTS, first_sort_key
from decide.store.archive.links import Content, Entry
from decide.store.archive.rows import DecisionRow, has_notices_due
from decide.store.archive.sql import columns, counts, tables, trigrams
from decide.store.archive.sql.bulk import chunks, insert_many, insert_missing
from decide.store.archive.sql.chain_rows import ChainRows
from decide.store.archive.sql.history import Match
from decide.store.archive.sql.tables import collected, decisions, pointers, records
from decide.store.decisions.records import parse

WITH_RECORDS = decisions.join(records, records.c.sort_key == decisions.c.sort_key)

_BY_SORT_KEY = (decisions, records, tables.tags, tables.offers, tables.texts)


def _redactions_in(content: Content | None) -> int:
    """Counts a decision's redactions by their name in its events, which hold no text of users."""
    return content[1].count(f'"type\\":\\"{events.Redacted.name}\\"') if content else 0


def _digest(row: DecisionRow) -> str:
    return hashlib.sha256(row.stored.encode()).hexdigest()[:16]


def _preferred_sort_key(decision: Decision) -> int:
    return first_sort_key(decision.changed_at) + zlib.crc32(decision.id.encode()) % SLOTS


def _notice_columns(row: DecisionRow) -> tuple[bool, str]:
    is_due = row.has_unplanned_events() or has_notices_due(row.deliveries, time.time())
    return is_due, json.dumps(row.deliveries)


class DecisionRows:
    def __init__(self, connection: Connection, chain: ChainRows) -> None:
        self._connection = connection
        self._chain = chain

    def _rows(
        self, *conditions: ColumnElement[bool], limit: int | None = None
    ) -> list[DecisionRow]:
        wanted = select(records.c.record, records.c.history, records.c.deliveries)
        query = wanted.select_from(WITH_RECORDS).where(*conditions).order_by(decisions.c.id)
        return [
            DecisionRow(parse(Decision, record), record, json.loads(history), json.loads(notices))
            for record, history, notices in self._connection.execute(query.limit(limit))
        ]

    def by_id(self, ids: Sequence[str]) -> dict[str, DecisionRow]:
        rows = (row for chunk in chunks(ids) for row in self._rows(decisions.c.id.in_(chunk)))
        return {row.decision.id: row for row in rows}

    def histories(self, ids: Sequence[str]) -> dict[str, list[str]]:
        """The JSON of each decision's events."""
        query = select(decisions.c.id, records.c.history).select_from(WITH_RECORDS)
        queries = (query.where(decisions.c.id.in_(chunk)) for chunk in chunks(ids))
        rows = (row for query in queries for row in self._connection.execute(query).all())
        return {decision_id: json.loads(history) for decision_id, history in rows}

    def after(self, decision_id: str, limit: int) -> list[DecisionRow]:
        """A page of all decisions, in the order of their IDs."""
        return self._rows(decisions.c.id > decision_id, limit=limit)

    def ids_after(self, decision_id: str, limit: int) -> list[Match]:
        query = select(decisions.c.sort_key, decisions.c.id).where(decisions.c.id > decision_id)
        return [Match(*row) for row in self._connection.execute(query.order_by("id").limit(limit))]

    def pending_ids(self) -> list[str]:
        pending = select(decisions.c.id).where(decisions.c.status == "pending")
        return list(self._connection.scalars(pending.order_by(decisions.c.sort_key)))

    def ids_with_notices_due(self) -> list[str]:
        ids = select(decisions.c.id).select_from(WITH_RECORDS).where(records.c.has_notices_due)
        return list(self._connection.scalars(ids))

    def put(self, rows: Sequence[DecisionRow]) -> None:
        """Stores the rows in place of any earlier ones."""
        for chunk in chunks(rows):
            ids = [row.decision.id for row in chunk]
            stored = self._connection.execute(select(decisions).where(decisions.c.id.in_(ids)))
            old = {row.id: row for row in stored}
            changed = []
            unchanged = []
            for row in chunk:
                before = old.get(row.decision.id)
                if before and before.digest == _digest(row):
                    unchanged.append((old.pop(before.id).sort_key, row))
                else:
                    changed.append(row)
            self._update_deliveries(unchanged)
            histories = {row.id: json.dumps(row.history) for row in changed}
            self._link([Entry("saved", row.id, (row.stored, histories[row.id])) for row in changed])
            self._delete(list(old.values()))
            self._insert(changed, histories)

    def _link(self, changes: list[Entry]) -> None:
        """Adds a link for each change, which also says what the change replaces."""
        if not (self._chain.signer and changes):
            return
        ids = [change.decision_id for change in changes]
        key_ids = {name: link.key_id for name, link in self._chain.latest_of(ids).items()}
        query = select(decisions.c.id, records.c.record, records.c.history)
        query = query.select_from(WITH_RECORDS).where(decisions.c.id.in_(ids))
        rows = self._connection.execute(query).all()
        stored = {name: (record, history) for name, record, history in rows}
        entries = []
        for change in changes:
            replaced = stored.get(change.decision_id)
            if _redactions_in(change.content) > _redactions_in(replaced):
                change = change._replace(action="redacted")
            key_id = key_ids.get(change.decision_id)
            entries.append(change._replace(replaced=replaced, replaced_key_id=key_id))
        self._chain.append(entries)

    def erase(self, ids: Sequence[str]) -> None:
        """Deletes decisions for good, and says so on the chain. Their idempotency keys stay."""
        for chunk in chunks(ids):
            self._link([Entry("erased", decision_id) for decision_id in chunk])
            self._connection.execute(delete(collected).where(collected.c.decision_id.in_(chunk)))
        self.delete(ids)

    def delete(self, ids: Sequence[str]) -> None:
        for chunk in chunks(ids):
            stored = self._connection.execute(select(decisions).where(decisions.c.id.in_(chunk)))
            self._delete(list(stored))

    def _update_deliveries(self, rows: list[tuple[int, DecisionRow]]) -> None:
        values = []
        for sort_key, row in rows:
            is_due, deliveries = _notice_columns(row)
            values.append({"key": sort_key, "has_notices_due": is_due, "deliveries": deliveries})
        if values:
            statement = update(records).where(records.c.sort_key == bindparam("key"))
            self._connection.execute(statement, values)

    def _delete(self, old: list[Any]) -> None:
        if not old:
            return
        sort_keys = [row.sort_key for row in old]
        trigrams.remove(self._connection, sort_keys)
        for table in _BY_SORT_KEY:
            self._connection.execute(delete(table).where(table.c.sort_key.in_(sort_keys)))
        totals: counts.Totals = Counter()
        totals.subtract(total for row in old for total in counts.of_decision(row))
        counts.Counts(self._connection).add(totals)

    def _insert(self, rows: list[DecisionRow], histories: dict[str, str]) -> None:
        column_rows = []
        record_rows = []
        tags = []
        offers = []
        texts = []
        for sort_key, row in sorted(self._with_sort_keys(rows).items()):
            decision = row.decision
            is_due, deliveries = _notice_columns(row)
            column_rows.append(columns.of(decision, sort_key, _digest(row)))
            record_rows.append((sort_key, is_due, row.stored, histories[row.id], deliveries))
            tags += [(kind, value, sort_key) for kind, value in columns.tags_of(decision)]
            offers += [(sort_key, *offer) for offer in columns.offers_of(decision).items()]
            texts.append((sort_key, columns.words_of(decision)))
        insert_many(self._connection, decisions, column_rows)
        insert_many(self._connection, records, record_rows)
        insert_many(self._connection, tables.tags, tags)
        insert_many(self._connection, tables.offers, offers)
        insert_many(self._connection, tables.texts, texts)
        trigrams.add(self._connection, texts)
        totals = Counter(total for row in column_rows for total in counts.of_decision(row))
        counts.Counts(self._connection).add(totals)

    def _with_sort_keys(self, rows: list[DecisionRow]) -> dict[int, DecisionRow]:
        """Gives each row the slot that its ID hashes to, or else the next one that is free."""
        placed: dict[int, DecisionRow] = {}
        waiting = [(_preferred_sort_key(row.decision), row) for row in rows]
        while waiting:
            is_wanted = decisions.c.sort_key.in_([sort_key for sort_key, _ in waiting])
            taken = set(self._connection.scalars(select(decisions.c.sort_key).where(is_wanted)))
            clashing = []
            for sort_key, row in waiting:
                if sort_key in taken or sort_key in placed:
                    clashing.append((sort_key + 1, row))
                else:
                    placed[sort_key] = row
            waiting = clashing
        return placed

    def pointers(self, ids: Sequence[str]) -> list[Pointer]:
        conditions = (pointers.c.id.in_(chunk) for chunk in chunks(ids))
        return [pointer for condition in conditions for pointer in self._pointers(condition)]

    def pointers_after(self, pointer_id: str, limit: int) -> list[Pointer]:
        return self._pointers(pointers.c.id > pointer_id, limit)

    def _pointers(self, condition: ColumnElement[bool], limit: int | None = None) -> list[Pointer]:
        query = select(pointers).where(condition).order_by(pointers.c.id).limit(limit)
        return [Pointer(**row) for row in self._connection.execute(query).mappings()]

    def put_pointers(self, new: Sequence[Pointer]) -> None:
        rows = [(pointer.id, pointer.decision_id, pointer.fingerprint) for pointer in new]
        insert_missing(self._connection, pointers, rows)

    def collected(self, ids: Sequence[str]) -> list[tuple[str, str]]:
        """Pairs of one of these decisions and an agent that has fetched its answer."""
        decision_id = collected.c.decision_id
        queries = (select(collected).where(decision_id.in_(chunk)) for chunk in chunks(ids))
        return [tuple(row) for query in queries for row in self._connection.execute(query)]

    def put_collected(self, pairs: Sequence[tuple[str, str]]) -> None:
        insert_missing(self._connection, collected, pairs)
