"""Moves records to the archive: it commits to SQL, and then deletes under the version check."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery
from decide.domain.stored import Record
from decide.store import keys
from decide.store.archive import markers
from decide.store.archive.rows import Row
from decide.store.archive.writing import Writer
from decide.store.decisions import indexes
from decide.store.decisions.records import VERSION_LENGTH
from decide.store.notices import outbox
from decide.store.server import commit as commits
from decide.store.server.commit import Commit

_AT_ONCE = 100
"""Records in one commit. Redis serves nobody else meanwhile."""


class Leaving(NamedTuple):
    row: Row
    record: Record
    failed_notices: Sequence[Delivery] = ()
    """Those that nobody needs to retry any more."""


async def move(writer: Writer, leaving: Sequence[Leaving]) -> None:
    """A record that changes meanwhile stays in Redis, and so do the others of its commit."""
    if not leaving:
        return
    rows, found = [each.row for each in leaving], [each.record for each in leaving]
    if ids := [each.id for each in found if isinstance(each, Decision)]:
        (announced := writer.commit()).write("SADD", keys.IN_BOTH, *ids)
        await commits.apply(writer.client, [announced])
    await writer.write(lambda sql: sql.records.put(rows, found), indexes.newest(found))
    for start in range(0, len(leaving), _AT_ONCE):
        commit = writer.commit()
        _delete(commit, leaving[start : start + _AT_ONCE])
        await commits.apply(writer.client, [commit])


def _delete(commit: Commit, leaving: Sequence[Leaving]) -> None:
    gone, members = [], defaultdict[str, list[str]](list)
    for row, record, failed_notices in leaving:
        commit.expected.append((row.key, row.stored[:VERSION_LENGTH]))
        gone.append(row.key)
        if isinstance(record, Decision):
            gone += [keys.history(record.id), keys.deliveries(record.id), keys.attention(record.id)]
        for notice in failed_notices:  # A retry may have just put it back in its outbox.
            for key in (keys.OUTBOX_FAILED, keys.outbox(notice.contact)):
                members[key].append(outbox.member_of(notice))
        for key, member in indexes.entries(record):
            if key != indexes.PROJECTS:
                members[key].append(member)
    commit.write("DEL", *gone)
    for key, some in members.items():
        for start in range(0, len(some), 1000):
            commit.write("ZREM", key, *some[start : start + 1000])
    markers.mark(commit, [(each.record, each.row.marker) for each in leaving])
