"""Reads the archived part of the indexes. Bounds are written as for Redis: `[a`, `(a`, `-`, `+`."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, exists, func, or_, select

from decide.store.archive.sql import trigrams
from decide.store.archive.sql.tables import entries, number_of, texts
from decide.store.decisions import indexes
from decide.store.decisions.ways import Span, Way

_FEW = 2000
"""A search among no more decisions than this reads their words, and needs no trigrams."""

Condition = ColumnElement[bool]


def _within(member: ColumnElement[str], span: Span) -> list[Condition]:
    low, high, found = trigrams.storable(span.low), trigrams.storable(span.high), []
    if low != "-":
        found.append(member >= low[1:] if low[0] == "[" else member > low[1:])
    if high != "+":
        found.append(member <= high[1:] if high[0] == "[" else member < high[1:])
    return found


def _is_in(keys: Sequence[str], member: ColumnElement[str]) -> Condition:
    other = entries.alias()
    numbers = list(map(number_of, keys))
    return exists().where(other.c.index_number.in_(numbers), other.c.member == member)


def _kept(way: Way, member: ColumnElement[str]) -> list[Condition]:
    found = [_is_in([key], member) for key in way.filters]
    if way.hidden:
        is_own = [_is_in(way.own, member)] if way.own else []
        found.append(or_(~_is_in(way.hidden, member), *is_own))
    return found


class IndexEntries:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def _members(self, key: str, span: Span) -> Select[Any]:
        held = entries.c.index_number == number_of(key)
        return select(entries.c.member).where(held, *_within(entries.c.member, span))

    def count(
        self, key: str, span: Span, *, most: int | None = None, but: Collection[str] = ()
    ) -> int:
        """How many members an index has, without those of the decisions in `but`."""
        members = self._members(key, span).limit(most)
        if but:
            members = members.where(
                func.substr(entries.c.member, indexes.STAMP_LENGTH + 1).not_in(but)
            )
        return int(
            self._connection.scalar(select(func.count()).select_from(members.subquery())) or 0
        )

    def first(self, way: Way, span: Span, most: int, words: Sequence[str] = ()) -> list[str]:
        """The first members on a way whose decisions hold all these words."""
        words = list(map(trigrams.storable, words))
        if (
            trigrams.query(words)
            and sum(self.count(e, span, most=_FEW) for e in way.sources) >= _FEW
        ):
            return self._by_trigrams(way, span, most, words)
        member, found = entries.c.member, list[str]()
        conditions = _kept(way, member)
        if words:
            conditions.append(exists().where(texts.c.member == member, *self._holding(words)))
        for key in way.sources:
            members = self._members(key, span).where(*conditions).limit(most)
            found += self._connection.scalars(
                members.order_by(member.desc() if span.newest else member)
            )
        return span.in_order(found)[:most]

    def _holding(self, words: Sequence[str]) -> list[Condition]:
        if self._connection.dialect.name == "sqlite":
            return [func.instr(texts.c.words, each) > 0 for each in words]
        return [texts.c.words.contains(each, autoescape=True) for each in words]

    def _by_trigrams(self, way: Way, span: Span, most: int, words: Sequence[str]) -> list[str]:
        member = texts.c.member
        conditions = [*self._holding(words), *_within(member, span)]
        if way.sources != [indexes.EVERYTHING]:
            conditions.append(_is_in(way.sources, member))
        matches = select(member).where(*conditions, *_kept(way, member))
        if self._connection.dialect.name != "sqlite":
            ordered = matches.order_by(member.desc() if span.newest else member).limit(most)
            return list(self._connection.scalars(ordered))

        number = trigrams.index.c.rowid
        matches = matches.select_from(trigrams.index).where(
            trigrams.index.c.trigrams.match(trigrams.query(words)), texts.c.number == number
        )
        if span.low != "-":
            matches = matches.where(number >= trigrams.number(span.low[1:], 0))
        if span.high != "+":
            matches = matches.where(number <= trigrams.number(span.high[1:], -1))
        found: list[str] = []
        with self._connection.scalars(
            matches.order_by(number.desc() if span.newest else number)
        ) as rows:
            for each in rows:
                # Within one millisecond the numbers are in no order, so the last one is read whole.
                if len(found) >= most and trigrams.number(each, 0) != trigrams.number(found[-1], 0):
                    break
                found.append(each)
        return span.in_order(found)[:most]
