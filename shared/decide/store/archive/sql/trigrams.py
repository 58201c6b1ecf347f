"""The index of three-letter runs, by which a search finds a word inside any other.

PostgreSQL keeps and uses its own. SQLite's is a table of FTS5, which gives its matches in the order
of their numbers. So a text's number starts with its decision's time, and a page of a common word
costs no more than one of a rare word.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, column, table

from decide.store.decisions import indexes

SLOTS = 2**13
"""How many decisions may have changed in one millisecond. A clash fails, and is tried again."""
_MOST_ASKED = 40
_MERGED_AT_ONCE = 2000

index = table("trigrams", column("rowid"), column("trigrams"))


def number(member: str, slot: int) -> int:
    return indexes.microseconds_in(member) // 1000 * SLOTS + slot % SLOTS


def storable(text: str) -> str:
    """The text without the one character that a database may refuse or stop at."""
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")


def query(words: Iterable[str]) -> str:
    """What FTS5 is asked for. It is empty if no word is long enough to have a trigram."""
    runs = dict.fromkeys(word[at : at + 3] for word in words for at in range(len(word) - 2))
    return " ".join('"' + each.replace('"', '""') + '"' for each in list(runs)[:_MOST_ASKED])


def add(connection: Connection, numbered: Sequence[tuple[Any, ...]]) -> None:
    if numbered and connection.dialect.name == "sqlite":
        connection.exec_driver_sql(
            "INSERT INTO trigrams(rowid, words) VALUES (?, ?)", list(numbered)
        )


def merge_some(connection: Connection, is_first: bool) -> bool:
    """One step of rewriting SQLite's index without what was deleted. Says whether it did any."""
    count = "SELECT total_changes()"
    before: int = connection.exec_driver_sql(count).scalar_one()
    pages = -_MERGED_AT_ONCE if is_first else _MERGED_AT_ONCE  # Negative asks for all of it.
    connection.exec_driver_sql("INSERT INTO trigrams(trigrams, rank) VALUES ('merge', ?)", (pages,))
    after: int = connection.exec_driver_sql(count).scalar_one()
    return after - before > 1


def remove(connection: Connection, numbered: Sequence[tuple[Any, ...]]) -> None:
    if numbered and connection.dialect.name == "sqlite":
        statement = "INSERT INTO trigrams(trigrams, rowid, words) VALUES ('delete', ?, ?)"
        connection.exec_driver_sql(statement, list(numbered))
