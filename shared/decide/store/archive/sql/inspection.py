"""Compares the stored decisions with their links, a page at a time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, ScalarSelect, func, select

from decide.domain.errors import DecideError
from decide.domain.model.decision import Decision
from decide.store.archive.filters import SLOTS, first_sort_key
from decide.store.archive.links import Keyring, Link
from decide.store.archive.sql import columns
from decide.store.archive.sql.bulk import chunks
from decide.store.archive.sql.chain_rows import ChainRows
from decide.store.archive.sql.tables import chain, decisions, records, tags
from decide.store.decisions.records import parse


class Fault(NamedTuple):
    link: int
    """The number of the link that it concerns, or 0."""
    decision_id: str
    what: str
    """A sentence."""


class InspectedPage(NamedTuple):
    size: int
    last_sort_key: int
    faults: list[Fault]


class Inspection:
    def __init__(self, connection: Connection, links: ChainRows) -> None:
        self._connection = connection
        self._chain = links

    def page(self, keyring: Keyring, after: int, limit: int) -> InspectedPage | None:
        """Checks the decisions that follow a sort key. None if there are no more."""
        # Without its own bound, PostgreSQL would scan `records` from the start for every page.
        is_its_record = (records.c.sort_key == decisions.c.sort_key) & (records.c.sort_key > after)
        query = select(records.c.record, records.c.history, decisions).select_from(
            decisions.outerjoin(records, is_its_record)
        )
        query = query.where(decisions.c.sort_key > after).order_by(decisions.c.sort_key)
        rows = [
            (record, history, columns.Columns._make(values))
            for record, history, *values in self._connection.execute(query.limit(limit)).all()
        ]
        if not rows:
            return None
        last_sort_key = rows[-1][2].sort_key
        links = self._chain.latest_of([str(stored.id) for _, _, stored in rows])
        tags_by_sort_key = self._tags_between(after, last_sort_key)
        faults = []
        for record, history, stored in rows:
            link = links.get(stored.id)
            if link is None:
                what = "has no link, so decide did not write it"
            elif record is None:
                what = "was removed"
            elif keyring.contradicts(link, (record, history)):
                what = "was altered"
            else:
                what = _why_misfiled(record, stored, tags_by_sort_key[stored.sort_key])
            if what:
                faults.append(Fault(link.number if link else 0, stored.id, f"{stored.id} {what}."))
        return InspectedPage(len(rows), last_sort_key, faults)

    def _tags_between(self, after: int, up_to: int) -> dict[int, set[tuple[str, str]]]:
        query = select(tags).where(tags.c.sort_key > after, tags.c.sort_key <= up_to)
        by_sort_key = defaultdict(set)
        for kind, value, sort_key in self._connection.execute(query).all():
            by_sort_key[sort_key].add((kind, value))
        return by_sort_key

    def removed(self, links: Sequence[Link]) -> list[Fault]:
        """A fault for each of these links that is the last of a decision which is not here."""
        missing = self._missing({link.decision_id for link in links if link.decision_id})
        latest = self._chain.latest_of(missing)
        return [
            Fault(link.number, link.decision_id, f"{link.decision_id} was removed.")
            for link in links
            if latest.get(link.decision_id) == link and link.action != "erased"
        ]

    def replaced_unseen(self, keyring: Keyring, links: Sequence[Link]) -> list[Fault]:
        """A fault for each of these links whose save found another row than the last one left."""
        if not links:
            return []
        earlier = chain.alias()
        is_earlier = (
            earlier.c.decision_id == chain.c.decision_id,
            earlier.c.number < chain.c.number,
        )

        def of_the_previous(column: ColumnElement[str]) -> ScalarSelect[str]:
            previous = select(column).where(*is_earlier).order_by(earlier.c.number.desc())
            return previous.limit(1).scalar_subquery()

        query = select(
            chain.c.number, chain.c.decision_id, of_the_previous(earlier.c.key_id)
        ).where(
            chain.c.number.between(links[0].number, links[-1].number),
            chain.c.replaced != func.coalesce(of_the_previous(earlier.c.digest), ""),
        )
        return [
            Fault(number, name, f"{name} had been altered or removed when it was next saved.")
            for number, name, key_id in self._connection.execute(query).all()
            if key_id is None or keyring.has_key(key_id)
        ]

    def _missing(self, ids: Iterable[str]) -> list[str]:
        missing: list[str] = []
        for chunk in chunks(list(ids)):
            stored = select(decisions.c.id).where(decisions.c.id.in_(chunk))
            missing += set(chunk).difference(self._connection.scalars(stored).all())
        return missing


def _why_misfiled(record: str, stored: columns.Columns, stored_tags: set[tuple[str, str]]) -> str:
    """How what lists go by differs from the record, if it does. That could hide a decision."""
    try:
        decision = parse(Decision, record)
    except DecideError:
        return "cannot be read"
    # Decisions that changed in the same microsecond may have overflowed into the next few.
    if not 0 <= stored.sort_key - first_sort_key(decision.changed_at) < 10 * SLOTS:
        return "was put out of order"
    derived = columns.of(decision, stored.sort_key, stored.digest)
    if stored != derived or stored_tags != columns.tags_of(decision):
        return "was altered in the columns or tags by which it is listed"
    return ""
