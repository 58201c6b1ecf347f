"""Stores and lists pieces of work. What blocks each is read from the decisions' tags."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, update

from decide.domain.model.team import Visibility
from decide.domain.stored import Work
from decide.store.archive.sql import counts
from decide.store.archive.sql.bulk import chunks, indexable, insert_many
from decide.store.archive.sql.history import Match, visible
from decide.store.archive.sql.tables import decisions, tags, work

_TAGGED = tags.join(decisions, decisions.c.sort_key == tags.c.sort_key)


class WorkRows:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def put(self, changed: Sequence[Work]) -> None:
        totals: counts.Totals = Counter()
        for chunk in chunks(changed):
            old = delete(work).where(work.c.id.in_([indexable(item.id) for item in chunk]))
            old_states = self._connection.scalars(old.returning(work.c.is_blocked))
            totals.subtract(map(counts.of_work, old_states))
            remaining = [item for item in chunk if not item.is_deleted]
            rows = [
                (indexable(item.id), item.changed_at, bool(item.blocked_by)) for item in remaining
            ]
            insert_many(self._connection, work, rows)
            totals.update(counts.of_work(bool(item.blocked_by)) for item in remaining)
        counts.Counts(self._connection).add(totals)

    def by_id(self, ids: Sequence[str]) -> dict[str, Work]:
        conditions = (work.c.id.in_(chunk) for chunk in chunks(list(map(indexable, ids))))
        return {item.id: item for condition in conditions for item in self._load(condition)}

    def after(self, work_id: str, limit: int) -> list[Work]:
        """A page of all work, in the order of its IDs."""
        return self._load(work.c.id > work_id, limit)

    def _load(self, condition: ColumnElement[bool], limit: int | None = None) -> list[Work]:
        query = select(work.c.id, work.c.changed_at).where(condition).order_by(work.c.id)
        changed_at = dict(self._connection.execute(query.limit(limit)).all())
        blocking = (
            select(tags.c.value, decisions.c.id)
            .select_from(_TAGGED)
            .where(tags.c.kind == "blocks", tags.c.value.in_(changed_at))
            .order_by(decisions.c.created_at)
        )
        blockers = defaultdict(list)
        for work_id, decision_id in self._connection.execute(blocking):
            blockers[work_id].append(decision_id)
        return [
            Work(id=work_id, changed_at=moment, blocked_by=tuple(blockers[work_id]))
            for work_id, moment in changed_at.items()
        ]

    def ids(self, *, blocked: bool, offset: int = 0, limit: int | None = None) -> list[str]:
        """The work that is blocked, or else ready. What changed last comes first."""
        query = select(work.c.id).where(work.c.is_blocked == blocked)
        query = query.order_by(work.c.changed_at.desc(), work.c.id.desc())
        return list(self._connection.scalars(query.offset(offset).limit(limit)))

    def settled_decisions(
        self, visibility: Visibility, ids: Sequence[str], limit: int
    ) -> dict[str, tuple[list[Match], int]]:
        """For each piece of work, its last settled decisions, oldest first, and their total."""
        ranked = (
            select(
                tags.c.value,
                tags.c.sort_key,
                decisions.c.id,
                func.row_number()
                .over(partition_by=tags.c.value, order_by=tags.c.sort_key.desc())
                .label("rank"),
                func.count().over(partition_by=tags.c.value).label("total"),
            )
            .select_from(_TAGGED)
            .where(tags.c.kind == "work", tags.c.value.in_([indexable(work_id) for work_id in ids]))
            .where(decisions.c.status != "pending", *visible(visibility))
            .subquery()
        )
        latest = select(ranked).where(ranked.c.rank <= limit).order_by(ranked.c.sort_key)
        by_work: dict[str, tuple[list[Match], int]] = {}
        for row in self._connection.execute(latest):
            by_work.setdefault(row.value, ([], row.total))[0].append(Match(row.sort_key, row.id))
        return by_work

    def follow_the_decisions(self) -> None:
        """Marks as blocked exactly the work that a decision blocks or holds."""
        has_a_blocker = exists().where(tags.c.kind == "blocks", tags.c.value == work.c.id)
        wrong = update(work).where(work.c.is_blocked != has_a_blocker)
        self._connection.execute(wrong.values(is_blocked=has_a_blocker))
