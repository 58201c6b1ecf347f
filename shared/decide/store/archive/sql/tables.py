"""The archive's tables. Their names start with `decide_`, so they can share a database.

Any change here needs a new `FORMAT`, and a step in `store/upgrades/`.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

_Name = Text().with_variant(Text(collation="C"), "postgresql")
"""Text that sorts by its bytes in both databases."""

_RowId = BigInteger().with_variant(Integer, "sqlite")


def _key(name: str, kind: Any = _Name) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _column(name: str, kind: Any = _Name) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _index(name: str, *columns: Column[Any], where: Any = None, unique: bool = False) -> None:
    Index(f"decide_{name}", *columns, sqlite_where=where, postgresql_where=where, unique=unique)


state = Table(
    "decide_state",
    metadata,
    _column("format", Integer),
    _key("store_id"),
    _column("writes", BigInteger),
    _column("saved", BigInteger),
    _column("seen", BigInteger),
    _column("is_rebuilding", Boolean),
    _column("upgrade_cursor"),
)

decisions = Table(
    "decide_decisions",
    metadata,
    _key("sort_key", _RowId),
    _column("id"),
    _column("id_reversed"),
    _column("digest"),
    _column("created_at", Double),
    _column("changed_at", Double),
    _column("status"),
    _column("project"),
    _column("urgency"),
    _column("origin"),
    Column("authority", _Name),
    _column("is_unlisted", Boolean),
    _column("is_open", Boolean),
    _column("is_routine", Boolean),
    _column("is_defaulted", Boolean),
    _column("needs_review", Boolean),
    _column("blocks_work", Boolean),
    _column("holds_work", Boolean),
    Column("tool", _Name),
    _column("interrupted", Boolean),
    Column("first_offer", _Name),
    Column("approved", Boolean),
    Column("ended_by", _Name),
    Column("seconds_to_answer", Double),
)
"""What queries filter by. The records lie apart, so that a scan of this table reads little."""

_d = decisions.c
_index("by_id", _d.id, unique=True)
_index("by_id_reversed", _d.id_reversed)
_index("by_status", _d.status, _d.sort_key)
_index("by_urgency", _d.urgency, _d.sort_key)
_index("by_authority", _d.authority, _d.sort_key)
_index("by_project", _d.project, _d.sort_key)
_index("by_project_and_status", _d.project, _d.status, _d.sort_key)
_index("pending", _d.urgency, _d.sort_key, where=_d.status == "pending")
_index("not_routine", _d.sort_key, where=~_d.is_routine)
_index("defaulted", _d.sort_key, where=_d.is_defaulted == True)  # noqa: E712
_index("blocking", _d.sort_key, where=_d.blocks_work == True)  # noqa: E712
_index("calls", _d.sort_key, where=_d.tool.is_not(None))
_index("tracked", _d.project, _d.sort_key, where=_d.origin == "tracked")

records = Table(
    "decide_records",
    metadata,
    _key("sort_key", _RowId),
    _column("has_notices_due", Boolean),
    _column("record", Text),
    _column("history", Text),
    _column("deliveries", Text),
)
"""Each decision whole, as JSON. Every other column about a decision is derived from this."""

_index("notices_due", records.c.sort_key, where=records.c.has_notices_due == True)  # noqa: E712

chain = Table(
    "decide_chain",
    metadata,
    _key("number", _RowId),
    _column("at", BigInteger),
    _column("action"),
    _column("decision_id"),
    _column("key_id"),
    _column("replaced"),
    _column("digest"),
    _column("signature"),
)
"""The history's hash chain: see `links.py`."""

_index("links_of", chain.c.decision_id)

tags = Table(
    "decide_tags",
    metadata,
    _key("kind"),
    _key("value"),
    _key("sort_key", BigInteger),
    sqlite_with_rowid=False,
)
"""What a decision can have several of, such as labels, assignees and pieces of work."""

_index("tags_of", tags.c.sort_key)

offers = Table(
    "decide_offers",
    metadata,
    _key("sort_key", BigInteger),
    _key("scope_id"),
    _column("approved", Boolean),
    sqlite_with_rowid=False,
)
"""The rules that were offered with each call that a person answered, and whether they said yes."""

_index("refused_offers", offers.c.scope_id, where=~offers.c.approved)

texts = Table("decide_texts", metadata, _key("sort_key", _RowId), _column("words", Text))
"""What a search reads of each decision."""

counts = Table(
    "decide_counts", metadata, _key("project"), _key("name"), _column("count", BigInteger)
)
"""Totals that would take too long to count. They change in the same transaction as the rows."""

pointers = Table(
    "decide_pointers",
    metadata,
    _key("id"),
    _column("decision_id"),
    _column("fingerprint"),
    sqlite_with_rowid=False,
)

work = Table(
    "decide_work",
    metadata,
    _key("id"),
    _column("changed_at", Double),
    _column("is_blocked", Boolean),
    sqlite_with_rowid=False,
)

_index("work_by_state", work.c.is_blocked, work.c.changed_at, work.c.id)

collected = Table(
    "decide_collected", metadata, _key("decision_id"), _key("agent"), sqlite_with_rowid=False
)
"""Which agents have fetched each answer."""

registry = Table(
    "decide_registry",
    metadata,
    _key("key"),
    _key("field"),
    _column("value", Text),
    sqlite_with_rowid=False,
)
"""A row for each person, hashed token, private project, rule and topic, as Redis has it."""

stream_entries = Table(
    "decide_stream_entries",
    metadata,
    _key("stream"),
    _key("milliseconds", BigInteger),
    _key("number", BigInteger),
    Column("mail_about", Text),
    _column("fields", Text),
    sqlite_with_rowid=False,
)
"""Events, the log of access, and any mail that Redis had no room for."""

_index("mail_about", stream_entries.c.mail_about, where=stream_entries.c.mail_about.is_not(None))

attachments = Table(
    "decide_attachments",
    metadata,
    _key("id"),
    _column("uploader"),
    _column("uploaded_at", Double),
    _column("name", Text),
    _column("type"),
    _column("size", Integer),
    _column("content", LargeBinary),
)
"""Uploaded files. A decision that has one has its ID as a tag."""

_index("attachments_by_uploader", attachments.c.uploader, attachments.c.uploaded_at)

SQLITE_STATISTICS = [
    (decisions.name, "decide_by_status", "1000000 400000 1"),
    (decisions.name, "decide_by_urgency", "1000000 300000 1"),
    (decisions.name, "decide_by_authority", "1000000 200000 1"),
    (decisions.name, "decide_by_project", "1000000 50000 1"),
    (decisions.name, "decide_by_project_and_status", "1000000 50000 20000 1"),
    (decisions.name, "decide_pending", "1000 300 1"),
    (decisions.name, "decide_not_routine", "100000 1"),
    (decisions.name, "decide_defaulted", "10000 1"),
    (decisions.name, "decide_blocking", "10000 1"),
    (decisions.name, "decide_calls", "100000 1"),
    (decisions.name, "decide_tracked", "10000 1000 1"),
    (tags.name, tags.name, "5000000 1000000 100 1"),
]
"""Rows for `sqlite_stat1`: an index's size, and the rows that match each of its first columns.

SQLite chooses an index by these. With fixed figures, its plans are the same at every size.
"""
