"""Every query of the decisions: lists, searches, counts and the evidence for suggestions."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, exists, func, literal, or_, select

from decide.domain.model import names
from decide.domain.model.decision import ID_PREFIX, Decision
from decide.domain.model.kinds import STATUSES
from decide.domain.model.team import Visibility
from decide.store.archive.filters import SLOTS, Filter, first_sort_key
from decide.store.archive.rows import Approval
from decide.store.archive.sql import columns, trigrams
from decide.store.archive.sql.bulk import chunks, indexable, storable
from decide.store.archive.sql.columns import LABELS_IN_COLUMNS, TagKind
from decide.store.archive.sql.counts import Counts
from decide.store.archive.sql.tables import decisions, offers, records, tags, texts
from decide.store.decisions.records import parse

Condition = ColumnElement[bool]
Bound = tuple[Callable[[Any, int], Condition], int]
"""A limit on the sort key, such as `(operator.lt, 5)`."""

_MAX_COUNTED = 2000
_TEXT_COLUMNS = ("status", "urgency", "origin", "authority")
_FLAG_COLUMNS = (
    "is_unlisted",
    "is_open",
    "is_routine",
    "is_defaulted",
    "needs_review",
    "blocks_work",
    "holds_work",
)


class Match(NamedTuple):
    sort_key: int
    id: str


def _time_bounds(wanted: Filter) -> list[Bound]:
    moments = ((operator.ge, wanted.since), (operator.lt, wanted.until))
    return [(compare, first_sort_key(moment)) for compare, moment in moments if moment is not None]


def _within(sort_key: ColumnElement[int], bounds: Sequence[Bound]) -> list[Condition]:
    return [compare(sort_key, limit) for compare, limit in bounds]


def _has_tag(kind: TagKind, *values: str, bounds: Sequence[Bound] = ()) -> Condition:
    tag = tags.alias()
    is_wanted = tag.c.value.in_([indexable(value) for value in values])
    is_its_tag = tag.c.sort_key == decisions.c.sort_key
    in_range = _within(tag.c.sort_key, bounds)
    return exists().where(tag.c.kind == kind, is_wanted, is_its_tag, *in_range)


def _starts_with(column: ColumnElement[str], start: str) -> Condition:
    """Unlike `LIKE`, a range uses the column's index in both databases."""
    return (column >= start) & (column < f"{start}~")


def visible(visibility: Visibility) -> list[Condition]:
    """Privacy: a decision is in a project that the caller sees, or the caller asked it."""
    if not visibility.hidden:
        return []
    actor = visibility.actor
    if actor.owner is None:
        # A person, or an agent whose token an admin made. Its name can be trusted.
        asked = _has_tag("label", f"requested_by:{actor.name}")
    else:
        # An agent with a token from a person's `decide login` can take any name. So the asker must
        # also have had the same owner, or the same token.
        proofs = (actor.owner, actor.credential)
        asked = _has_tag("asker", *(columns.asker_tag(actor.name, proof) for proof in proofs))
    hidden = [columns.project_name(project) for project in visibility.hidden]
    return [or_(decisions.c.project.not_in(hidden), asked)]


def _column_conditions(wanted: Filter) -> list[Condition]:
    equal = [(name, getattr(wanted, name)) for name in _TEXT_COLUMNS]
    equal += [pair for label in wanted.labels for pair in LABELS_IN_COLUMNS.get(label, {}).items()]
    # SQLite uses a partial index only if the value is written into the statement.
    conditions = [
        decisions.c[name] == literal(value, literal_execute=True) for name, value in equal if value
    ]
    for name in _FLAG_COLUMNS:
        if (flag := getattr(wanted, name)) is not None:
            conditions.append(decisions.c[name] if flag else ~decisions.c[name])
    if wanted.holds_work:
        conditions.append(decisions.c.blocks_work)  # Implied, but this column has an index.
    if wanted.project is not None:
        conditions.append(decisions.c.project == columns.project_name(wanted.project))
    if wanted.except_projects:
        left_out = list(map(columns.project_name, wanted.except_projects))
        conditions.append(decisions.c.project.not_in(left_out))
    return conditions


def _tags_wanted(wanted: Filter) -> list[tuple[TagKind, list[str]]]:
    """The tags of which a match must have one each. Those that fewer tend to have come first."""
    single: list[tuple[TagKind, str | None]] = [("work", wanted.blocker), ("rule", wanted.rule)]
    single += [
        ("repeat", wanted.repeat_key),
        ("session", wanted.session),
        ("policy", wanted.policy),
    ]
    labels = (label for label in wanted.labels if label not in LABELS_IN_COLUMNS)
    single += [("label", columns.label_tag(label)) for label in labels]
    pairs = [(kind, [value]) for kind, value in single if value is not None]
    pairs.append(("requestor", [names.key(name) for name in wanted.requestors]))
    pairs.append(("label", [columns.label_tag(f"resolved_by:{name}") for name in wanted.resolvers]))
    pairs.append(("assignee", [names.key(name) for name in wanted.assignees]))
    return [(kind, values) for kind, values in pairs if values]


class History:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._is_sqlite = connection.dialect.name == "sqlite"

    def _matching(
        self, visibility: Visibility, wanted: Filter, cursor: Sequence[Bound] = ()
    ) -> tuple[Select[Any], ColumnElement[int]]:
        """A query of the matches, and the column to order it by.

        The query starts from whatever leads to the fewest rows, in this order:

        1. With a blocker, from that piece of work's tag.
        2. For pending decisions, which are few, from the decisions themselves.
        3. With words, from the text index.
        4. With tags, from the first that `_tags_wanted` gives, if that has a single value.

        Each of those tables has its own copy of the sort key, and its index is in that order.
        """
        query = select(decisions.c.sort_key, decisions.c.id)
        query = query.where(*visible(visibility), *_column_conditions(wanted))
        order: ColumnElement[int] = decisions.c.sort_key
        needed = _tags_wanted(wanted)
        words = [storable(word) for word in wanted.words]
        is_pending = wanted.status == "pending"
        if words and not (is_pending or wanted.blocker):
            query = query.join(texts, texts.c.sort_key == decisions.c.sort_key)
            query = query.where(*self._containing(words))
            order = texts.c.sort_key
            if self._is_sqlite and (fts_query := trigrams.query(words)):
                order = trigrams.index.c.rowid
                # The `+ 0` keeps SQLite from asking FTS5 once for each decision.
                query = query.join(trigrams.index, texts.c.sort_key == order + 0)
                query = query.where(trigrams.index.c.decide_trigrams.match(fts_query))
        else:
            if words:
                is_its_text = texts.c.sort_key == decisions.c.sort_key
                query = query.where(exists().where(is_its_text, *self._containing(words)))
            if needed and len(needed[0][1]) == 1 and (wanted.blocker or not is_pending):
                kind, [value] = needed.pop(0)
                query = query.join(tags, tags.c.sort_key == decisions.c.sort_key)
                query = query.where(tags.c.kind == kind, tags.c.value == indexable(value))
                order = tags.c.sort_key
        bounds = [*_time_bounds(wanted), *cursor]
        # PostgreSQL does not carry a bound across a join, and would scan the other table up to it.
        repeated = [] if self._is_sqlite else bounds
        query = query.where(*(_has_tag(kind, *values, bounds=repeated) for kind, values in needed))
        if order is not decisions.c.sort_key:
            query = query.where(*_within(decisions.c.sort_key, repeated))
        return query.where(*_within(order, bounds)), order

    def _containing(self, words: Sequence[str]) -> list[Condition]:
        if self._is_sqlite:
            return [func.instr(texts.c.words, word) > 0 for word in words]
        return [texts.c.words.contains(word, autoescape=True) for word in words]

    def matches(
        self,
        visibility: Visibility,
        wanted: Filter,
        limit: int,
        *,
        newest: bool,
        after: int | None = None,
    ) -> list[Match]:
        """The first matches in order of their last change. `after` is a sort key to go on from."""
        cursor = [] if after is None else [(operator.lt if newest else operator.gt, after)]
        query, order = self._matching(visibility, wanted, cursor)
        query = query.order_by(order.desc() if newest else order).limit(limit)
        return [Match._make(row) for row in self._connection.execute(query)]

    def load(self, matches: Sequence[Match]) -> list[Decision]:
        stored: dict[int, str] = {}
        for chunk in chunks([match.sort_key for match in matches]):
            is_wanted = records.c.sort_key.in_(chunk)
            query = select(records.c.sort_key, records.c.record).where(is_wanted)
            stored.update(self._connection.execute(query).all())
        return [parse(Decision, stored[match.sort_key]) for match in matches]

    def first(
        self, visibility: Visibility, wanted: Filter, limit: int, *, newest: bool
    ) -> list[Decision]:
        return self.load(self.matches(visibility, wanted, limit, newest=newest))

    def count(self, visibility: Visibility, wanted: Filter, limit: int | None = None) -> int:
        matches = self._matching(visibility, wanted)[0].limit(limit).subquery()
        return self._connection.execute(select(func.count()).select_from(matches)).scalar_one()

    def total(self, visibility: Visibility, wanted: Filter) -> int | None:
        """How many decisions match, or None if counting them would be slow."""
        others = replace(wanted, status=None, project=None)
        if others == Filter() and not visibility.hidden:
            totals = Counts(self._connection).by_project(visibility)
            projects = totals if wanted.project is None else [columns.project_name(wanted.project)]
            statuses = [wanted.status] if wanted.status else STATUSES
            counts = [totals[project] for project in projects if project in totals]
            return sum(count[status] for count in counts for status in statuses)
        if wanted.status == "pending":
            return self.count(visibility, wanted)
        # With several conditions, a count could read many rows to find few. `is_unlisted` is not
        # one of those: nearly every query has it, and nearly every row passes it.
        conditions = _column_conditions(replace(wanted, is_unlisted=None))
        if len(conditions) + len(_tags_wanted(wanted)) > 1 or wanted.words or visibility.hidden:
            return None
        count = self.count(visibility, wanted, _MAX_COUNTED + 1)
        return count if count <= _MAX_COUNTED else None

    def ids_like(
        self, visibility: Visibility, part: str, limit: int, *, or_suffix: bool
    ) -> list[str]:
        """The IDs that start with `part` after their prefix or, with `or_suffix`, end with it."""
        is_like = [_starts_with(decisions.c.id, ID_PREFIX + part)]
        if or_suffix:
            is_like.append(_starts_with(decisions.c.id_reversed, part[::-1]))
        query = select(decisions.c.id).where(or_(*is_like), *visible(visibility)).limit(limit)
        return sorted(self._connection.scalars(query))

    def approvals_since(self, moment: float, limit: int) -> list[Approval]:
        """The evidence for suggesting rules: calls that were approved while a rule was offered.

        It takes the latest `limit`, newest first. It then drops those whose offered rule (named by
        `scope_id`) was ever offered with a call that a person refused.
        """
        other = offers.alias()
        was_refused = exists().where(other.c.scope_id == offers.c.scope_id, ~other.c.approved)
        query = (
            select(offers.c.scope_id, decisions.c.id, decisions.c.changed_at, was_refused)
            .join(decisions, decisions.c.sort_key == offers.c.sort_key)
            .where(offers.c.approved, offers.c.sort_key >= first_sort_key(moment))
            .order_by(offers.c.sort_key.desc())
            .limit(limit)
        )
        rows = self._connection.execute(query)
        return [Approval(*approval) for *approval, is_refused in rows if not is_refused]

    def count_uses(self, visibility: Visibility, rule_id: str, since: float) -> int:
        """How many calls a rule has answered since then."""
        if visibility.hidden:
            return self.count(visibility, Filter(rule=rule_id, since=since))
        is_a_use = (tags.c.kind == "rule", tags.c.value == rule_id)
        query = select(func.count()).where(*is_a_use, tags.c.sort_key >= first_sort_key(since))
        return self._connection.execute(query).scalar_one()

    def uses(self, kind: TagKind) -> dict[str, tuple[int, float]]:
        """For each rule or policy, how many calls it has applied to and when it last did."""
        uses = select(tags.c.value, func.count(), func.max(tags.c.sort_key))
        rows = self._connection.execute(uses.where(tags.c.kind == kind).group_by(tags.c.value))
        return {name: (count, last // SLOTS / 1e6) for name, count, last in rows}
