"""Writes many rows in the quickest way that each database has."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy import Connection, Table, insert
from sqlalchemy.dialects import postgresql, sqlite

T = TypeVar("T")

_CHUNK_SIZE = 500
_MAX_INDEXED_BYTES = 1500


def chunks(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """The items in runs that are short enough for an `IN` list."""
    return (items[start : start + _CHUNK_SIZE] for start in range(0, len(items), _CHUNK_SIZE))


def storable(text: str) -> str:
    """Replaces the characters that a database refuses: NUL, and lone surrogates."""
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}").encode(errors="replace").decode()


def indexable(text: str) -> str:
    """The text as an indexed column holds it: hashed, if it is too long for PostgreSQL's index."""
    text = storable(text)
    encoded = text.encode()
    return text if len(encoded) <= _MAX_INDEXED_BYTES else hashlib.sha256(encoded).hexdigest()


def insert_many(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Each row has a value for every column, in the table's order."""
    if not rows:
        return
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(str(insert(table).compile(connection)), list(rows))
        return
    driver: Any = connection.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(f"COPY {table.name} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An `INSERT` that can say what to do on a conflict."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def insert_missing(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Like `insert_many`, but skips each row whose primary key exists already."""
    if rows:
        values = [dict(zip(table.columns.keys(), row, strict=True)) for row in rows]
        connection.execute(upsert(connection, table).on_conflict_do_nothing(), values)
