"""In PostgreSQL, a page far into the history does not read the rows of the pages before it."""

from urllib.parse import quote

import pytest

from decide.domain.model.team import EVERYTHING
from decide.store.archive.filters import Filter
from decide.store.archive.rows import Batch, DecisionRow
from decide.store.archive.sql.database import Database
from support.world import World

COUNT, PAGE = 400, 10
# These leave the planner the merge join, which it chooses by itself for large tables.
AS_IF_LARGE = " ".join(
    f"-c enable_{method}=off"
    for method in ("nestloop", "hashjoin", "seqscan", "bitmapscan", "sort")
)
ROWS_READ = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
               WHERE relname LIKE 'decide%%'"""


@pytest.fixture(scope="module")
def database(postgresql):
    world = World()
    asked = [world.ask(f"Which store for {n}?", labels=["a", "b"]) for n in range(COUNT)]
    made = Database(f"{postgresql.new_database()}?options={quote(AS_IF_LARGE)}")
    made.create()
    rows = [DecisionRow(each, each.stored(), [], {}) for each in asked]
    made.write(lambda sql: sql.put(Batch(rows)), None)
    made.write(lambda sql: sql._connection.exec_driver_sql("ANALYZE").close(), None)
    yield made
    made.close()


def everything(database, newest=False):
    return database.read(
        lambda sql: sql.history.matches(EVERYTHING, Filter(), COUNT, newest=newest)
    )


def counting_rows(database, read):
    """The result of a read, and the number of rows and index entries that it went through."""

    def counted(sql):
        before = sql._connection.exec_driver_sql(ROWS_READ).scalar()
        return read(sql), sql._connection.exec_driver_sql(ROWS_READ).scalar() - before

    return database.read(counted)


@pytest.mark.parametrize("newest", [False, True])
@pytest.mark.parametrize(
    "wanted", [Filter(labels=["a"]), Filter(labels=["a", "b"]), Filter(words=["store"])]
)
def test_the_last_page_of_a_list_skips_the_others(database, wanted, newest):
    matches = everything(database, newest)
    cursor = matches[-PAGE - 1]

    page, rows_read = counting_rows(
        database,
        lambda sql: sql.history.matches(
            EVERYTHING, wanted, PAGE, newest=newest, after=cursor.sort_key
        ),
    )

    assert page == matches[-PAGE:]
    assert PAGE <= rows_read < COUNT / 2


def test_the_last_page_of_a_verification_skips_the_others(database):
    cursor = everything(database)[-PAGE - 1]

    page, rows_read = counting_rows(
        database, lambda sql: sql.inspection.page(None, cursor.sort_key, PAGE)
    )

    assert page.size == PAGE
    assert PAGE <= rows_read < COUNT / 2
