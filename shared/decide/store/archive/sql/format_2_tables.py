"""The tables of an archive in format 2. They are read by the upgrade, and dropped after it."""

from sqlalchemy import Connection, inspect, text

from decide.store.archive.sql import tables

_NAMES = ("trigrams", "texts", "entries", "records", "stream_entries", "pairing")


class Format2Tables:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def exist(self) -> bool:
        return {"pairing", "records", "entries"} <= set(inspect(self._connection).get_table_names())

    def pairing(self) -> tuple[str, int]:
        """The archive's ID, and how many writes it has had."""
        return self._connection.execute(text("SELECT id, writes FROM pairing")).one()

    def rows_after(self, key: str, limit: int) -> list[tuple[str, str, str]]:
        """Each with its key in Redis, its value there, and the JSON of what lay beside that."""
        query = text(
            "SELECT key, stored, trail FROM records WHERE key > :key ORDER BY key LIMIT :n"
        )
        return [tuple(row) for row in self._connection.execute(query, {"key": key, "n": limit})]

    def copy_streams(self) -> None:
        self._connection.exec_driver_sql(
            f"INSERT INTO {tables.stream_entries.name} "
            "SELECT stream, milliseconds, number, mail_about, fields FROM stream_entries "
            "WHERE true ON CONFLICT DO NOTHING"
        )

    def drop(self) -> None:
        present = inspect(self._connection).get_table_names()
        # Format 2 refused a database whose `alembic_version` was another program's.
        for name in (*_NAMES, "alembic_version"):
            if name in present:
                self._connection.exec_driver_sql(f"DROP TABLE {name}")
