"""Running totals for each project, since counting a million rows takes too long for a page."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, delete, func, select

from decide.domain.model.team import Visibility
from decide.store.archive.sql import tables
from decide.store.archive.sql.bulk import upsert
from decide.store.archive.sql.columns import project_name

Totals = Counter[tuple[str, str]]
"""Counts by project and name. A name is a status, `held`, `tracked` or `needs_review`."""


def of_decision(row: Any) -> Iterator[tuple[str, str]]:
    """The totals in which a row of `tables.decisions` counts."""
    counts_in = {
        row.status: not row.is_unlisted,
        "held": row.holds_work,
        "tracked": row.origin == "tracked",
        "needs_review": row.needs_review,
    }
    return ((row.project, name) for name, applies in counts_in.items() if applies)


def of_work(is_blocked: bool) -> tuple[str, str]:
    return "", "blocked_work" if is_blocked else "ready_work"


class Counts:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def by_project(self, visibility: Visibility) -> dict[str, Counter[str]]:
        """The totals of each project that the caller sees."""
        hidden = set(map(project_name, visibility.hidden))
        totals: dict[str, Counter[str]] = {}
        for project, name, count in self._connection.execute(select(tables.counts)):
            if project not in hidden:
                totals.setdefault(project, Counter())[name] = count
        return totals

    def total(self, visibility: Visibility) -> Counter[str]:
        return sum(self.by_project(visibility).values(), Counter[str]())

    def add(self, changes: Totals) -> None:
        rows = [
            {"project": project, "name": name, "count": change}
            for (project, name), change in changes.items()
            if change
        ]
        if rows:
            insert = upsert(self._connection, tables.counts)
            summed = {"count": tables.counts.c["count"] + insert.excluded["count"]}
            statement = insert.on_conflict_do_update(
                index_elements=["project", "name"], set_=summed
            )
            self._connection.execute(statement, rows)

    def count_again(self) -> None:
        names = ("project", "status", "origin", "is_unlisted", "holds_work", "needs_review")
        columns = [tables.decisions.c[name] for name in names]
        totals: Totals = Counter()
        groups = select(*columns, func.count().label("size")).group_by(*columns)
        for group in self._connection.execute(groups):
            totals.update(dict.fromkeys(of_decision(group), group.size))
        work = select(tables.work.c.is_blocked, func.count()).group_by(tables.work.c.is_blocked)
        for is_blocked, size in self._connection.execute(work):
            totals[of_work(is_blocked)] = size
        self._connection.execute(delete(tables.counts))
        self.add(totals)
