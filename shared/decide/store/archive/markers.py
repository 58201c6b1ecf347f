"""What Redis keeps of the archive: a marker for each record there, and the size of each index.

Redis alone says where a record is. A row in SQL counts only while its marker exists, and a commit
that brings a record back removes the marker. The row stays until the record is archived again.
"""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence

from decide.domain.handlers.ledger import Ref
from decide.domain.model.decision import Decision
from decide.domain.stored import Pointer, Record, Work
from decide.store import keys
from decide.store.decisions import indexes
from decide.store.server.client import Redis
from decide.store.server.commit import Commit

TABLES: tuple[type[Record], ...] = (Decision, Pointer, Work)
"""The kinds of record that are archived."""
LENGTH = 6
"""A marker is this much of its record's last version. With its field it takes some 60 bytes."""


def field_of_key(key: str) -> str:
    """Stands for a key in a hash. It is short, and gives away no label that has been redacted."""
    hashed = hashlib.blake2b(key.encode(errors="surrogateescape"), digest_size=10)
    return base64.b64encode(hashed.digest())[:14].decode()


def field(ref: Ref) -> str:
    return field_of_key(keys.record(ref))


async def of(client: Redis, refs: Sequence[Ref]) -> list[str | None]:
    return await client.hmget(keys.ARCHIVED, list(map(field, refs))) if refs else []


def _resize(commit: Commit, records: Sequence[Record], step: int) -> None:
    held = (key for each in records for key, _ in indexes.archived_entries(each))
    for key, count in Counter(filter(indexes.has_archived_size, held)).items():
        commit.write("HINCRBY", keys.ARCHIVED_SIZES, field_of_key(key), str(count * step))


def mark(commit: Commit, marked: Sequence[tuple[Record, str]]) -> None:
    """Makes the rows of these records count. Each comes with its marker."""
    pairs = (word for each, marker in marked for word in (field((type(each), each.id)), marker))
    commit.write("HSET", keys.ARCHIVED, *pairs)
    if ids := [each.id for each, _ in marked if isinstance(each, Decision)]:
        commit.write("SREM", keys.IN_BOTH, *ids)
    _resize(commit, [each for each, _ in marked], 1)


def unmark(commit: Commit, record: Record) -> None:
    """Makes a record's row count no longer. `record` is as the archive has it."""
    commit.write("HDEL", keys.ARCHIVED, field((type(record), record.id)))
    if isinstance(record, Decision):
        commit.write("SADD", keys.IN_BOTH, record.id)
    _resize(commit, [record], -1)
