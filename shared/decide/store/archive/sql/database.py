"""Opens the archive's database, and runs transactions on it."""

import itertools
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy
from sqlalchemy import Connection, Engine, StaticPool, event, insert, select, update
from sqlalchemy.exc import ArgumentError, ProgrammingError, SQLAlchemyError

from decide.domain.errors import ArchiveDown, ArchiveOvertaken
from decide.domain.masking import masked
from decide.domain.stored import FORMAT, Versioned
from decide.domain.text import shorten
from decide.settings import extras
from decide.store.archive.rows import Batch, State
from decide.store.archive.sql import tables, trigrams
from decide.store.archive.sql.attachment_rows import AttachmentRows
from decide.store.archive.sql.call_statistics import CallStatistics
from decide.store.archive.sql.chain_rows import ChainRows
from decide.store.archive.sql.counts import Counts
from decide.store.archive.sql.decision_rows import DecisionRows
from decide.store.archive.sql.format_2_tables import Format2Tables
from decide.store.archive.sql.history import History
from decide.store.archive.sql.inspection import Inspection
from decide.store.archive.sql.registry_rows import RegistryRows
from decide.store.archive.sql.stream_entries import StreamEntries
from decide.store.archive.sql.work_rows import WorkRows

T = TypeVar("T")

_BAD_URL = "DECIDE_ARCHIVE_URL should read like sqlite:////PATH or postgresql://USER@HOST/NAME."
_WRONG_ARCHIVE = (
    "The database at DECIDE_ARCHIVE_URL is not this store's archive, or is an older copy of it."
)
_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",  # Redis forgets a change as soon as it is committed here.
    "secure_delete=ON",
    "cache_size=-65536",
    "wal_autocheckpoint=10000",
    "journal_size_limit=67108864",
)


_CREATION_LOCK = 0x646563696465
"""The number of PostgreSQL's advisory lock on making the tables: "decide" in ASCII."""


class Session:
    """One transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.chain = ChainRows(connection)
        self.decisions = DecisionRows(connection, self.chain)
        self.inspection = Inspection(connection, self.chain)
        self.calls = CallStatistics(connection)
        self.history = History(connection)
        self.counts = Counts(connection)
        self.work = WorkRows(connection)
        self.registry = RegistryRows(connection)
        self.streams = StreamEntries(connection)
        self.attachments = AttachmentRows(connection)
        self.format_2 = Format2Tables(connection)

    def put(self, batch: Batch) -> None:
        self.decisions.put(batch.decisions)
        self.decisions.put_pointers(batch.pointers)
        self.decisions.put_collected(batch.collected)
        self.work.put(batch.work)
        self.registry.put(batch.registry)
        for stream, entries in batch.entries.items():
            if entries:
                self.streams.put(stream, entries)

    def state(self) -> State:
        stored_format, *fields = self._connection.execute(select(tables.state)).one()
        Versioned(format=stored_format)  # This refuses a later release's format.
        return State(*fields)

    def set_state(self, **fields: object) -> None:
        self._connection.execute(update(tables.state).values(fields))


def _sqlite(url: sqlalchemy.URL) -> Engine:
    engine = sqlalchemy.create_engine(url, connect_args={"timeout": 20}, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def set_up(connection: sqlite3.Connection, _record: Any) -> None:
        connection.isolation_level = None  # The driver would begin only at the first write.
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        is_for_writing = connection.get_execution_options().get("is_for_writing")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if is_for_writing else "BEGIN")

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
        command = extras.install_command("postgres")
        raise ArchiveDown(f"PostgreSQL needs a driver. Run: {command}") from None


class Database:
    def __init__(self, url_text: str) -> None:
        try:
            url = sqlalchemy.make_url(url_text)
        except (ArgumentError, ValueError):
            raise ArchiveDown(_BAD_URL) from None
        self._file = None
        if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            self._engine = _sqlite(url)
            self._file = Path(url.database or "")
        elif url.get_backend_name() in ("postgresql", "postgres"):
            self._engine = _postgresql(url)
        else:
            raise ArchiveDown(_BAD_URL)
        self._inode: int | None = None

    @contextmanager
    def _transaction(self, *, is_for_writing: bool = False) -> Iterator[Connection]:
        with _as_archive_down():
            if self._is_missing():
                raise ArchiveDown(f"The archive {self._file} is missing.")
            with self._engine.connect() as connection:
                if self._file:
                    connection.execution_options(is_for_writing=is_for_writing)
                elif not is_for_writing:
                    # As in SQLite, every query of a read sees the same rows.
                    connection.execution_options(isolation_level="REPEATABLE READ")
                with connection.begin():
                    yield connection

    def _is_missing(self) -> bool:
        """Whether SQLite's file is gone. Connections to a file that was replaced are closed."""
        if self._file is None:
            return False
        inode = self._file.stat().st_ino if self._file.exists() else None
        if inode != self._inode:
            self._engine.dispose()
            self._inode = inode
        return inode is None

    def state(self) -> State | None:
        """The metadata row, or None if the tables or the SQLite file have yet to be created."""
        with _as_archive_down():
            if self._file and self._file.parent.is_dir() and self._is_missing():
                return None
        with self._transaction() as connection:
            if self._file:  # So that a file that was damaged is not read from the cache.
                connection.exec_driver_sql("PRAGMA shrink_memory")
            has_tables = sqlalchemy.inspect(connection).has_table(tables.state.name)
            return Session(connection).state() if has_tables else None

    def has_format_2_tables(self) -> bool:
        with _as_archive_down():
            if self._is_missing():
                return False
        return self.read(lambda sql: sql.format_2.exist())

    def create(self) -> State:
        """Makes the tables, unless they exist."""
        with _as_archive_down():
            if self._file and self._is_missing():
                self._file.touch(0o600)
        with self._transaction(is_for_writing=True) as connection:
            if not self._file:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_CREATION_LOCK})")
            if not sqlalchemy.inspect(connection).has_table(tables.state.name):
                _create_tables(connection)
            return Session(connection).state()

    def read(self, work: Callable[[Session], T], store_id: str | None = None, saved: int = 0) -> T:
        """Runs a read. With a `store_id`, the archive must have that ID and position `saved`."""
        with self._transaction() as connection:
            session = Session(connection)
            if store_id:
                state = session.state()
                if state.store_id != store_id or state.saved < saved:
                    raise ArchiveDown(_WRONG_ARCHIVE)
            return work(session)

    def write(self, work: Callable[[Session], T], expected_writes: int | None) -> T:
        writes = tables.state.c.writes
        increment = update(tables.state).values(writes=writes + 1)
        if expected_writes is not None:
            increment = increment.where(writes == expected_writes)
        with self._transaction(is_for_writing=True) as connection:
            if not connection.execute(increment).rowcount:
                raise ArchiveOvertaken("Another process has written to the archive meanwhile.")
            return work(Session(connection))

    def drop_deleted_text(self) -> None:
        """Overwrites SQLite's old copies of deleted rows. PostgreSQL does so when it vacuums."""
        if self._file:
            for step in itertools.count():
                with self._transaction(is_for_writing=True) as connection:
                    if not trigrams.merge_some(connection, is_first=step == 0):
                        break
            with _as_archive_down(), self._engine.connect() as connection:
                driver: Any = connection.connection.driver_connection
                if driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    raise ArchiveDown("The archive is busy, so its log is not clean yet.")

    def close(self) -> None:
        self._engine.dispose()


@contextmanager
def _as_archive_down() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # A bulk insert goes past SQLAlchemy, so PostgreSQL's own errors arrive too.
        is_psycopgs = type(error).__module__.startswith("psycopg")
        if not (is_psycopgs or isinstance(error, SQLAlchemyError | sqlite3.Error | OSError)):
            raise
        raise ArchiveDown(f"The archive cannot be used ({_cause(error)}).") from None


def _cause(error: Exception) -> str:
    """The first line of the driver's own message."""
    message = str(getattr(error, "orig", None) or error)
    return shorten(masked(message.partition("\n")[0]), 200)


def _create_tables(connection: Connection) -> None:
    try:
        tables.metadata.create_all(connection)
    except ProgrammingError as error:
        raise ArchiveDown(
            f"The archive's tables cannot be made ({_cause(error)}). Have an administrator run "
            "`GRANT CREATE ON SCHEMA public` for decide's user."
        ) from None
    trigrams.create(connection)
    state = State(secrets.token_hex(8), 0, 0, 0, is_rebuilding=False, upgrade_cursor="")
    connection.execute(insert(tables.state).values(format=FORMAT, **state._asdict()))
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("ANALYZE sqlite_schema")  # This makes `sqlite_stat1`.
        statistics = "INSERT INTO sqlite_stat1 VALUES (?, ?, ?)"
        connection.exec_driver_sql(statistics, tables.SQLITE_STATISTICS)
        connection.exec_driver_sql("ANALYZE sqlite_schema")  # And this reads it again.


def read_in_memory(batch: Batch, work: Callable[[Session], T]) -> T:
    """Runs a read on a throwaway database that holds only this batch."""
    engine = sqlalchemy.create_engine("sqlite://", poolclass=StaticPool)
    try:
        with engine.begin() as connection:
            _create_tables(connection)
            session = Session(connection)
            session.put(batch)
            return work(session)
    finally:
        engine.dispose()
