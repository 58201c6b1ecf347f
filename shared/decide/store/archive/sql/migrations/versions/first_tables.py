"""The first tables, and each database's own index of trigrams."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text, text

revision = "1"
down_revision = None

_ORDERED = Text().with_variant(Text(collation="C"), "postgresql")
_SQLITE = (
    """CREATE VIRTUAL TABLE trigrams USING fts5(
        words, content=texts, content_rowid=number, columnsize=0, detail=none,
        tokenize='trigram case_sensitive 1')""",
)
_POSTGRESQL = (
    "CREATE EXTENSION IF NOT EXISTS pg_trgm",
    "CREATE INDEX trigrams ON texts USING gin (words gin_trgm_ops)",
)


def upgrade() -> None:
    op.create_table(
        "pairing",
        Column("id", Text, primary_key=True),
        Column("writes", BigInteger, nullable=False),
    )
    op.create_table(
        "records",
        Column("key", _ORDERED, primary_key=True),
        Column("text_number", BigInteger),
        Column("stored", Text, nullable=False),
        Column("trail", Text, nullable=False),
    )
    op.create_table(
        "entries",
        Column("index_number", BigInteger, primary_key=True),
        Column("member", _ORDERED, primary_key=True),
        sqlite_with_rowid=False,
    )
    row_id = BigInteger().with_variant(Integer, "sqlite")
    op.create_table(
        "texts",
        Column("number", row_id, primary_key=True, autoincrement=False),
        Column("member", _ORDERED, nullable=False, unique=True),
        Column("words", Text, nullable=False),
    )
    op.create_table(
        "stream_entries",
        Column("stream", _ORDERED, primary_key=True),
        Column("milliseconds", BigInteger, primary_key=True),
        Column("number", BigInteger, primary_key=True),
        Column("mail_about", Text),
        Column("fields", Text, nullable=False),
        sqlite_with_rowid=False,
    )
    is_mail = text("mail_about IS NOT NULL")
    op.create_index(
        "mail_about",
        "stream_entries",
        ["mail_about"],
        sqlite_where=is_mail,
        postgresql_where=is_mail,
    )
    for statement in _SQLITE if op.get_bind().dialect.name == "sqlite" else _POSTGRESQL:
        op.execute(statement)
