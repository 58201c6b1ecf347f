"""Opens the archive's database, and runs transactions on it."""

import itertools
import os
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy
from sqlalchemy import Connection, Engine, event, insert, select, update
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from decide.domain.errors import ArchiveDown
from decide.domain.masking import masked
from decide.domain.text import shorten
from decide.store.archive.rows import Pairing
from decide.store.archive.sql import tables, trigrams
from decide.store.archive.sql.index_entries import IndexEntries
from decide.store.archive.sql.record_rows import RecordRows
from decide.store.archive.sql.stream_entries import StreamEntries

T = TypeVar("T")

_BAD_URL = "DECIDE_ARCHIVE_URL should read like sqlite:////PATH or postgresql://USER@HOST/NAME."
_WRONG_ARCHIVE = (
    "The database at DECIDE_ARCHIVE_URL is not this store's archive, or is an older copy of it."
)
_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",  # Redis deletes a record as soon as its row is committed.
    "secure_delete=ON",
    "cache_size=-65536",
    "wal_autocheckpoint=10000",
    "journal_size_limit=67108864",
)


class Session:
    """One transaction."""

    def __init__(self, connection: Connection) -> None:
        self.records = RecordRows(connection)
        self.indexes = IndexEntries(connection)
        self.streams = StreamEntries(connection)


def _sqlite(url: sqlalchemy.URL) -> Engine:
    engine = sqlalchemy.create_engine(url, connect_args={"timeout": 20}, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def set_up(connection: sqlite3.Connection, _record: Any) -> None:
        connection.isolation_level = None  # The driver would begin only at the first write.
        for each in _PRAGMAS:
            connection.execute(f"PRAGMA {each}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    return engine


def _postgresql(url: sqlalchemy.URL) -> Engine:
    options = {"connect_timeout": 3, "keepalives_idle": 10, "tcp_user_timeout": 20_000}
    # A prepared statement's general plan cannot know whether a word is rare.
    options |= {"prepare_threshold": None, "client_encoding": "utf8"}  # type: ignore[dict-item]
    url = url.set(drivername="postgresql+psycopg")
    try:
        return sqlalchemy.create_engine(
            url, connect_args=options, pool_pre_ping=True, hide_parameters=True
        )
    except ImportError:
        raise ArchiveDown("PostgreSQL needs decide's extra: pip install '.[postgres]'.") from None


class Database:
    def __init__(self, written: str) -> None:
        try:
            url = sqlalchemy.make_url(written)
        except (ArgumentError, ValueError):
            raise ArchiveDown(_BAD_URL) from None
        self._file = None
        if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            self._engine, self._file = _sqlite(url), Path(url.database or "")
        elif url.get_backend_name() in ("postgresql", "postgres"):
            self._engine = _postgresql(url)
        else:
            raise ArchiveDown(_BAD_URL)
        self._is_migrated = False
        self._inode: int | None = None

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with _in_our_words():
            self._follow_the_file()
            with self._engine.begin() as connection:
                yield connection

    def _follow_the_file(self) -> None:
        """An open connection would go on using a file that has been deleted or replaced."""
        if self._file is None:
            return
        inode = self._file.stat().st_ino if self._file.exists() else None
        if inode != self._inode:
            self._engine.dispose()
            self._inode = inode
        if inode is None:
            raise ArchiveDown(f"The archive {self._file} is missing.")

    def read(self, expected: Pairing | None, work: Callable[[Session], T]) -> T:
        with self._transaction() as connection:
            _must_be(expected, _pairing_of(connection))
            return work(Session(connection))

    def write(self, pairing: Pairing, work: Callable[[Session], object]) -> Pairing:
        """Commits the work, unless the archive has had another write since `pairing` was read."""
        after = pairing._replace(writes=pairing.writes + 1)
        unchanged = (tables.pairing.c.id == pairing.id, tables.pairing.c.writes == pairing.writes)
        with self._transaction() as connection:
            counted = update(tables.pairing).where(*unchanged).values(writes=after.writes)
            if not connection.execute(counted).rowcount:
                raise ArchiveDown("Another process has written to the archive meanwhile.")
            work(Session(connection))
        return after

    def prepare(self, expected: Pairing | None) -> Pairing:
        """Makes or upgrades the tables, and gives the archive's own pairing."""
        if self._file and expected is None and not self._file.exists():
            with _in_our_words():
                os.close(os.open(self._file, os.O_CREAT | os.O_WRONLY, 0o600))
        with self._transaction() as connection:
            if not (self._is_migrated and sqlalchemy.inspect(connection).has_table("pairing")):
                _migrate(connection)
            if (found := _pairing_of(connection)) is None:
                found = Pairing(secrets.token_hex(8), 0)
                connection.execute(insert(tables.pairing).values(found._asdict()))
            _must_be(expected, found)
        self._is_migrated = True
        return found

    def check(self) -> None:
        """Fails unless a record can be read, from the file and not from SQLite's cache."""
        with self._transaction() as connection:
            if self._file:
                connection.exec_driver_sql("PRAGMA shrink_memory")
            RecordRows(connection).after("", 1)

    def drop_deleted_text(self) -> None:
        """Overwrites SQLite's old copies of deleted rows. PostgreSQL does so when it vacuums."""
        if self._file:
            for step in itertools.count():
                with self._transaction() as connection:
                    if not trigrams.merge_some(connection, is_first=step == 0):
                        break
            with _in_our_words(), self._engine.connect() as connection:
                driver: Any = connection.connection.driver_connection
                if driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    raise ArchiveDown("The archive is busy, so its log is not clean yet.")

    def close(self) -> None:
        self._engine.dispose()


@contextmanager
def _in_our_words() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # A bulk insert goes past SQLAlchemy, so PostgreSQL's own errors arrive too.
        is_psycopgs = type(error).__module__.startswith("psycopg")
        if not (is_psycopgs or isinstance(error, SQLAlchemyError | sqlite3.Error | OSError)):
            raise
        cause = shorten(masked(str(getattr(error, "orig", None) or error).partition("\n")[0]), 200)
        raise ArchiveDown(f"The archive cannot be used ({cause}).") from None


def _pairing_of(connection: Connection) -> Pairing | None:
    found = connection.execute(select(tables.pairing)).first()
    return Pairing(*found) if found else None


def _must_be(expected: Pairing | None, found: Pairing | None) -> None:
    if expected and not (found and found.id == expected.id and found.writes >= expected.writes):
        raise ArchiveDown(_WRONG_ARCHIVE)


def _migrate(connection: Connection) -> None:
    from alembic import command, config, util

    settings = config.Config(attributes={"connection": connection})
    folder = str(Path(__file__).with_name("migrations"))
    settings.set_main_option("script_location", folder.replace("%", "%%"))
    try:
        command.upgrade(settings, "head")
    except util.CommandError:
        raise ArchiveDown("A later release has changed the archive. Upgrade decide.") from None
