"""PostgreSQL as it is found in a company: shared with other programs, and with few rights."""

import secrets

import psycopg
import pytest

from decide.domain.errors import ArchiveDown
from decide.store.archive.sql.database import Database


def run(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        return [connection.execute(each) for each in statements][-1].rowcount


def create(url):
    database = Database(url)
    try:
        return database.create()
    finally:
        database.close()


def test_another_programs_tables_are_left_alone(postgresql):
    url = postgresql.new_database()
    run(
        url,
        "CREATE TABLE alembic_version AS SELECT 'f00' AS version_num",
        "CREATE TABLE records ()",
    )

    assert create(url).saved == 0
    assert run(url, "SELECT * FROM records", "SELECT * FROM alembic_version") == 1


def test_the_extension_may_lie_outside_the_search_path(postgresql):
    url = postgresql.new_database()
    run(url, 'CREATE SCHEMA "Extras"', 'CREATE EXTENSION pg_trgm SCHEMA "Extras"')

    assert create(url).saved == 0


@pytest.mark.parametrize(
    ("granted", "needed"),
    [
        ("CREATE ON SCHEMA public", "CREATE EXTENSION pg_trgm.*GRANT CREATE ON DATABASE"),
        ("USAGE ON SCHEMA public", "permission denied.*GRANT CREATE ON SCHEMA"),
    ],
)
def test_a_missing_right_is_named_with_its_grant(postgresql, granted, needed):
    url, user = postgresql.new_database(), f"u{secrets.token_hex(4)}"
    run(url, f"CREATE USER {user}", f"GRANT {granted} TO {user}")

    with pytest.raises(ArchiveDown, match=needed):
        create(url.replace("decide@", f"{user}@"))
