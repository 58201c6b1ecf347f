"""The archive's tables, as the latest migration leaves them."""

import hashlib
from functools import lru_cache

from sqlalchemy import BigInteger, Column, Index, Integer, MetaData, Table, Text

metadata = MetaData()

Ordered = Text().with_variant(Text(collation="C"), "postgresql")
"""Text that sorts by its bytes, as the members of an index in Redis do."""

pairing = Table(
    "pairing",
    metadata,
    Column("id", Text, primary_key=True),
    Column("writes", BigInteger, nullable=False),
)

records = Table(
    "records",
    metadata,
    Column("key", Ordered, primary_key=True),
    Column("text_number", BigInteger),
    Column("stored", Text, nullable=False),
    Column("trail", Text, nullable=False),
)

entries = Table(
    "entries",
    metadata,
    Column("index_number", BigInteger, primary_key=True),
    Column("member", Ordered, primary_key=True),
    sqlite_with_rowid=False,
)
"""The archived part of each of Redis's indexes."""

texts = Table(
    "texts",
    metadata,
    Column(
        "number",
        BigInteger().with_variant(Integer, "sqlite"),
        primary_key=True,
        autoincrement=False,
    ),
    Column("member", Ordered, nullable=False, unique=True),
    Column("words", Text, nullable=False),
)
"""What a search reads of each decision. Each database indexes the trigrams of `words`."""

stream_entries = Table(
    "stream_entries",
    metadata,
    Column("stream", Ordered, primary_key=True),
    Column("milliseconds", BigInteger, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("mail_about", Text),
    Column("fields", Text, nullable=False),
    sqlite_with_rowid=False,
)
_IS_MAIL = stream_entries.c.mail_about.is_not(None)
Index("mail_about", stream_entries.c.mail_about, sqlite_where=_IS_MAIL, postgresql_where=_IS_MAIL)


@lru_cache(maxsize=4096)
def number_of(index: str) -> int:
    """Stands for an index's key, which is long and would be in every one of its rows."""
    hashed = hashlib.blake2b(index.encode(errors="surrogateescape"), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)
