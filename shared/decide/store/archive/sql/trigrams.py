"""The index of trigrams (runs of three letters), by which a search finds a word inside another.

PostgreSQL keeps and uses its own. SQLite's is an FTS5 table, which is kept up to date from here.
"""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, column, table
from sqlalchemy.exc import DBAPIError

from decide.domain.errors import ArchiveDown

_MAX_TRIGRAMS_ASKED = 40
_PAGES_MERGED_AT_ONCE = 2000

index = table("decide_trigrams", column("rowid"), column("decide_trigrams"))


def create(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(
            """CREATE VIRTUAL TABLE decide_trigrams USING fts5(
                words, content=decide_texts, content_rowid=sort_key, columnsize=0, detail=none,
                tokenize='trigram case_sensitive 1')"""
        )
        return
    try:
        connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS pg_trgm")
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise ArchiveDown(
            f"The archive needs PostgreSQL's extension pg_trgm ({cause}). Have an administrator "
            "run `CREATE EXTENSION pg_trgm` in this database, or `GRANT CREATE ON DATABASE` to "
            "decide's user."
        ) from None
    # The extension may lie in a schema that is not on the search path.
    schema = connection.exec_driver_sql(
        "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_trgm'"
    ).scalar_one()
    connection.exec_driver_sql(
        f"CREATE INDEX decide_trigrams ON decide_texts USING gin (words {schema}.gin_trgm_ops)"
    )


def query(words: Iterable[str]) -> str:
    """What FTS5 is asked for. It is empty if no word is long enough to have a trigram."""
    trigrams = dict.fromkeys(word[at : at + 3] for word in words for at in range(len(word) - 2))
    quoted = ['"' + trigram.replace('"', '""') + '"' for trigram in trigrams]
    return " ".join(quoted[:_MAX_TRIGRAMS_ASKED])


def add(connection: Connection, texts: Sequence[tuple[int, str]]) -> None:
    if texts and connection.dialect.name == "sqlite":
        statement = "INSERT INTO decide_trigrams(rowid, words) VALUES (?, ?)"
        connection.exec_driver_sql(statement, sorted(texts))


def remove(connection: Connection, sort_keys: Sequence[int]) -> None:
    """Takes these texts out of the index. FTS5 needs their words for that, so they must exist."""
    if sort_keys and connection.dialect.name == "sqlite":
        statement = """INSERT INTO decide_trigrams(decide_trigrams, rowid, words)
            SELECT 'delete', sort_key, words FROM decide_texts
            WHERE sort_key IN (SELECT value FROM json_each(?)) ORDER BY sort_key"""
        connection.exec_driver_sql(statement, (str(list(sort_keys)),))


def merge_some(connection: Connection, is_first: bool) -> bool:
    """One step of rewriting SQLite's index without what was deleted. Says whether it did any."""
    count = "SELECT total_changes()"
    before: int = connection.exec_driver_sql(count).scalar_one()
    # A negative number starts a merge of the whole index.
    pages = -_PAGES_MERGED_AT_ONCE if is_first else _PAGES_MERGED_AT_ONCE
    statement = "INSERT INTO decide_trigrams(decide_trigrams, rank) VALUES ('merge', ?)"
    connection.exec_driver_sql(statement, (pages,))
    after: int = connection.exec_driver_sql(count).scalar_one()
    return after - before > 1
