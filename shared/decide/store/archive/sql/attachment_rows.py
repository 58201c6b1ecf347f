"""Stores and fetches the files that are attached to questions."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, exists, func, select

from decide.domain.model.parts import Attachment
from decide.store.archive.rows import Upload
from decide.store.archive.sql.bulk import chunks, upsert
from decide.store.archive.sql.tables import attachments, tags

_IS_UNUSED = ~exists().where(tags.c.kind == "attachment", tags.c.value == attachments.c.id)


class AttachmentRows:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def put(self, upload: Upload) -> None:
        row = upload._asdict() | {"size": len(upload.content)}
        insert = upsert(self._connection, attachments).values(row)
        again = {"uploaded_at": upload.uploaded_at}
        self._connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=again))

    def uploaded_by(self, uploader: str, ids: Sequence[str]) -> dict[str, Attachment]:
        query = select(*(attachments.c[name] for name in Attachment.model_fields))
        query = query.where(attachments.c.id.in_(ids), attachments.c.uploader == uploader)
        return {row["id"]: Attachment(**row) for row in self._connection.execute(query).mappings()}

    def unused_bytes(self, uploader: str) -> int:
        """The size of this uploader's files that no question has."""
        query = select(func.sum(attachments.c.size))
        query = query.where(attachments.c.uploader == uploader, _IS_UNUSED)
        return self._connection.scalar(query) or 0

    def content(self, attachment_id: str) -> bytes | None:
        query = select(attachments.c.content).where(attachments.c.id == attachment_id)
        content: bytes | None = self._connection.scalar(query)
        return content

    def after(self, attachment_id: str) -> list[Upload]:
        """A page of one file, in the order of their IDs."""
        query = select(*(attachments.c[name] for name in Upload._fields))
        query = query.where(attachments.c.id > attachment_id).order_by(attachments.c.id).limit(1)
        return [Upload(*row) for row in self._connection.execute(query)]

    def delete(self, ids: Sequence[str]) -> None:
        self._connection.execute(delete(attachments).where(attachments.c.id.in_(ids)))

    def delete_if_unused(self, ids: Sequence[str]) -> None:
        for chunk in chunks(ids):
            is_wanted = attachments.c.id.in_(chunk)
            self._connection.execute(delete(attachments).where(is_wanted, _IS_UNUSED))

    def delete_unused(self, before: float) -> None:
        is_old = attachments.c.uploaded_at < before
        self._connection.execute(delete(attachments).where(is_old, _IS_UNUSED))
