"""Reads the few columns from which the overview of tool calls is counted."""

from sqlalchemy import Connection, select

from decide.domain.model.team import Visibility
from decide.store.archive.filters import Filter, first_sort_key
from decide.store.archive.rows import CallRow
from decide.store.archive.sql import columns
from decide.store.archive.sql.history import visible
from decide.store.archive.sql.tables import decisions


class CallStatistics:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def latest(self, visibility: Visibility, wanted: Filter, limit: int) -> list[CallRow]:
        """The latest calls in the filter's project and period, newest first."""
        query = select(*(decisions.c[name] for name in CallRow._fields))
        query = query.where(decisions.c.tool.is_not(None), *visible(visibility))
        if wanted.project is not None:
            query = query.where(decisions.c.project == columns.project_name(wanted.project))
        if wanted.since is not None:
            query = query.where(decisions.c.sort_key >= first_sort_key(wanted.since))
        if wanted.until is not None:
            query = query.where(decisions.c.sort_key < first_sort_key(wanted.until))
        query = query.order_by(decisions.c.sort_key.desc()).limit(limit)
        return [CallRow._make(row) for row in self._connection.execute(query).all()]
