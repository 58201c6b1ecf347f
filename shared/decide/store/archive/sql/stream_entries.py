"""The entries of the event stream, the log of access and the mailboxes, under their own IDs."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Sequence

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select, tuple_, update

from decide.domain.model.decision import ID_PREFIX
from decide.store import keys
from decide.store.archive.sql.bulk import chunks, insert_many
from decide.store.archive.sql.tables import stream_entries as table
from decide.store.archive.streams import END, START, Position, position
from decide.store.server.client import Fields, StreamEntry

_DECISION_ID = re.compile(rf"{ID_PREFIX}\w+")
"""The first one in an event is its own decision's."""
_POSITION = tuple_(table.c.milliseconds, table.c.number)


def _between(stream: str, after: Position, up_to: Position) -> list[ColumnElement[bool]]:
    return [table.c.stream == stream, tuple_(*after) < _POSITION, tuple_(*up_to) >= _POSITION]


class StreamEntries:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def put(self, stream: str, entries: Sequence[StreamEntry]) -> None:
        """Stores a run of entries. A worker may have been killed after storing some of them."""
        is_mail = stream.startswith(keys.mail(""))
        milliseconds, number = position(entries[0][0])
        run = _between(stream, (milliseconds, number - 1), position(entries[-1][0]))
        self._connection.execute(delete(table).where(*run))
        rows = []
        for entry_id, fields in entries:
            mail_about = fields.get("decision_id") if is_mail else None
            rows.append((stream, *position(entry_id), mail_about, json.dumps(fields)))
        insert_many(self._connection, table, rows)

    def between(
        self, stream: str, after: Position, up_to: Position, limit: int, *, newest: bool = False
    ) -> list[StreamEntry]:
        milliseconds = table.c.milliseconds
        number = table.c.number
        rows = select(milliseconds, number, table.c.fields).where(*_between(stream, after, up_to))
        order = (milliseconds.desc(), number.desc()) if newest else (milliseconds, number)
        rows = rows.order_by(*order).limit(limit)
        result = self._connection.execute(rows)
        return [(f"{ms}-{n}", json.loads(fields)) for ms, n, fields in result]

    def count(self, stream: str, after: Position, up_to: Position) -> int:
        counted = select(func.count()).select_from(table).where(*_between(stream, after, up_to))
        return int(self._connection.scalar(counted) or 0)

    def names(self) -> list[str]:
        """Each stream that has entries here. It jumps from one to the next in the index."""
        names = [""]
        while following := self._connection.scalar(
            select(func.min(table.c.stream)).where(table.c.stream > names[-1])
        ):
            names.append(following)
        return names[1:]

    def last_id(self, stream: str) -> str:
        last = self.between(stream, START, END, 1, newest=True)
        return last[0][0] if last else "0-0"

    def delete_up_to(self, streams: Collection[str], up_to: Position) -> None:
        for stream in streams:
            self._connection.execute(delete(table).where(*_between(stream, START, up_to)))

    def delete_mail_about(self, ids: Sequence[str]) -> None:
        for chunk in chunks(ids):
            self._connection.execute(delete(table).where(table.c.mail_about.in_(chunk)))

    def delete_events_of(self, ids: Collection[str], periods: Iterable[tuple[int, int]]) -> None:
        """Events have no index by decision, so it looks in these periods, in milliseconds."""
        for start, end in periods:
            is_then = (table.c.stream == keys.EVENTS, table.c.milliseconds.between(start, end))
            rows = self._connection.execute(select(table).where(*is_then)).all()
            theirs = [
                {"ms": row.milliseconds, "n": row.number}
                for row in rows
                if any(name in ids for name in _DECISION_ID.findall(row.fields)[:1])
            ]
            if theirs:
                is_it = (table.c.milliseconds == bindparam("ms"), table.c.number == bindparam("n"))
                statement = delete(table).where(table.c.stream == keys.EVENTS, *is_it)
                self._connection.execute(statement, theirs)

    def edit_mail(self, ids: Collection[str], edit: Callable[[Fields], Fields]) -> None:
        """Edits the mail about these decisions, and the refusals that are about none."""
        mail = select(table).where(table.c.mail_about.in_([*ids, ""]))
        for row in self._connection.execute(mail).all():
            fields = json.loads(row.fields)
            if (edited := edit(fields)) != fields:
                previous = (row.milliseconds, row.number - 1)
                is_this_row = _between(row.stream, previous, (row.milliseconds, row.number))
                statement = update(table).where(*is_this_row).values(fields=json.dumps(edited))
                self._connection.execute(statement)
