"""Stores and fetches records. Each is written together with its index entries and its words."""

import random
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, select

from decide.domain.model.decision import Decision
from decide.domain.stored import Record
from decide.store.archive.rows import Row
from decide.store.archive.sql import tables, trigrams
from decide.store.archive.sql.bulk import insert_many
from decide.store.archive.sql.tables import entries, records, texts
from decide.store.decisions import indexes, searching

_STEP = 500
_ROW = select(records.c.key, records.c.stored, records.c.trail)


def _entries_of(found: Sequence[Record]) -> list[tuple[int, str]]:
    pairs = (pair for each in found for pair in indexes.archived_entries(each))
    return sorted((tables.number_of(key), member) for key, member in pairs)


class RecordRows:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def named(self, keys: Sequence[str]) -> list[Row]:
        found: list[Row] = []
        for start in range(0, len(keys), _STEP):
            some = _ROW.where(records.c.key.in_(keys[start : start + _STEP]))
            found += map(Row._make, self._connection.execute(some))
        return found

    def after(self, key: str, most: int) -> list[Row]:
        following = _ROW.where(records.c.key > key).order_by(records.c.key).limit(most)
        return list(map(Row._make, self._connection.execute(following)))

    def put(self, rows: Sequence[Row], found: Sequence[Record]) -> None:
        """Stores the rows in place of any earlier ones. `found` has the record of each."""
        self.delete([each.key for each in rows])
        decisions = [each for each in found if isinstance(each, Decision)]
        start = random.randrange(trigrams.SLOTS)
        numbers = {
            each.id: trigrams.number(indexes.member_of(each), start + position)
            for position, each in enumerate(decisions)
        }
        words = sorted(
            (numbers[each.id], indexes.member_of(each), trigrams.storable(searching.words_of(each)))
            for each in decisions
        )
        own_number = (numbers[e.id] if isinstance(e, Decision) else None for e in found)
        whole = [(e.key, n, e.stored, e.trail) for e, n in zip(rows, own_number, strict=True)]
        insert_many(self._connection, records, whole)
        insert_many(self._connection, entries, _entries_of(found))
        insert_many(self._connection, texts, words)
        trigrams.add(self._connection, [(number, text) for number, _, text in words])

    def delete(self, keys: Sequence[str]) -> None:
        old, connection = self.named(keys), self._connection
        for start in range(0, len(old), _STEP):
            rows = old[start : start + _STEP]
            theirs = records.c.key.in_([each.key for each in rows])
            their_texts = texts.c.number.in_(select(records.c.text_number).where(theirs))
            words = connection.execute(select(texts.c.number, texts.c.words).where(their_texts))
            trigrams.remove(connection, sorted(map(tuple, words)))
            connection.execute(delete(texts).where(their_texts))
            connection.execute(delete(records).where(theirs))
            if pairs := _entries_of([each.record() for each in rows]):
                one = (entries.c.index_number == bindparam("n"), entries.c.member == bindparam("m"))
                connection.execute(
                    delete(entries).where(*one), [{"n": n, "m": m} for n, m in pairs]
                )
