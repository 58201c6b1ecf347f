"""The files that are attached to questions. Their content is in the archive, and never in Redis.

A file is uploaded first, and a question then names its ID. One that none names is deleted.
"""

import hashlib
import mimetypes
import time
from collections.abc import Sequence

from decide.domain import limits
from decide.domain.errors import BadInput, NotFound, Overloaded
from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Attachment
from decide.domain.stored import digest
from decide.domain.text import one_line, shorten, visible
from decide.store.archive import access
from decide.store.archive.rows import Upload

_MAX_UNUSED_BYTES = 5 * limits.ATTACHMENTS * limits.ATTACHMENT_BYTES
_UNKNOWN_TYPE = "application/octet-stream"


def _uploader(actor: Actor) -> str:
    return digest(actor.name, actor.owner or actor.credential)


def id_of(uploader: str, name: str, content: bytes) -> str:
    return digest(uploader, name, hashlib.sha256(content).hexdigest())


async def upload(actor: Actor, name: str, content: bytes) -> Attachment:
    """Stores a file. The same file from the same sender gets the same ID, so a retry is safe."""
    name = visible(one_line(name.rpartition("/")[2]))
    limits.at_most(limits.NAME_CHARS, len(name), "The file's name", "characters")
    if not (name and content):
        raise BadInput("An attachment needs a name, and may not be empty.")
    uploader = _uploader(actor)
    media_type, compression = mimetypes.guess_type(f"/{name}")
    media_type = media_type if media_type and not compression else _UNKNOWN_TYPE
    attachment_id = id_of(uploader, name, content)

    def put(sql: "access.Session") -> None:
        if sql.attachments.unused_bytes(uploader) + len(content) > _MAX_UNUSED_BYTES:
            raise Overloaded("Too many of your uploads belong to no question. They go after a day.")
        sql.attachments.put(Upload(attachment_id, uploader, time.time(), name, media_type, content))

    await access.write(put)
    return Attachment(id=attachment_id, name=name, type=media_type, size=len(content))


async def uploaded_by(actor: Actor, ids: Sequence[str]) -> tuple[Attachment, ...]:
    """The sender's own uploads with these IDs."""
    if not ids:
        return ()
    own = await access.read_unchecked(
        lambda sql: sql.attachments.uploaded_by(_uploader(actor), ids)
    )
    if missing := [name for name in ids if name not in own]:
        raise BadInput(f"attachments: you have uploaded no {shorten(missing[0], 40)!r}. Upload it.")
    return tuple(own[name] for name in dict.fromkeys(ids))


async def content(attachment_id: str) -> bytes | None:
    return await access.read_unchecked(lambda sql: sql.attachments.content(attachment_id))


async def of_decision(decision: Decision, attachment_id: str) -> tuple[Attachment, bytes]:
    attachment = next((each for each in decision.attachments if each.id == attachment_id), None)
    stored = await content(attachment_id) if attachment else None
    if attachment is None or stored is None:
        raise NotFound(f"{decision.id} has no such attachment, or an admin has erased it.")
    return attachment, stored


async def erase(decision: Decision, secret: str | None) -> tuple[str, ...]:
    """Deletes a decision's files that hold the secret, or all of them. Returns their IDs."""
    ids = []
    for each in decision.attachments:
        stored = await content(each.id)  # None if an earlier try has deleted it.
        if secret is None or stored is None or secret in each.name or secret.encode() in stored:
            ids.append(each.id)
    if ids:
        await access.write(lambda sql: sql.attachments.delete(ids))
    return tuple(ids)


async def delete_unused(now: float) -> None:
    await access.write(lambda sql: sql.attachments.delete_unused(before=now - limits.DAY))
