"""After a redaction: the copies of its text that the archive holds."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from decide.domain.model.decision import Decision
from decide.store import keys
from decide.store.archive import access, markers, writing
from decide.store.server.client import Fields, Redis

if TYPE_CHECKING:
    from decide.store.archive.sql.database import Session


async def erase(client: Redis, ids: Collection[str], edit_mail: Callable[[Fields], Fields]) -> None:
    """Deletes the rows of those decisions that the redaction brought back, and edits their mail."""
    if (await access.state(client)).pairing is None:
        return
    async with writing.writer(client) as writer:
        refs = [(Decision, each) for each in ids]
        marked = await markers.of(client, refs)
        outdated = [
            keys.record(ref) for ref, marker in zip(refs, marked, strict=True) if not marker
        ]

        def change(sql: "Session") -> None:
            sql.records.delete(outdated)
            sql.streams.edit_mail(ids, edit_mail)

        await writer.write(change)
        await access.on_the_database(lambda database: database.drop_deleted_text(), patience=None)
