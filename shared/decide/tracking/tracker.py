"""Finds a conversation's decisions for a Python program, with the offline reader."""

import io
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import IO, Any

from decide.domain.errors import BadInput
from decide.tracking.finders import offline
from decide.tracking.log import Tracked
from decide.tracking.transcripts.files import Transcript

Conversation = str | PathLike[str] | bytes | IO[bytes] | Iterable[Mapping[str, Any]]


def track(conversation: Conversation) -> list[Tracked]:
    """Finds the decisions in a transcript (path, bytes or file) or in `{role, content}` dicts."""
    if isinstance(conversation, str | PathLike):
        path = Path(conversation)
        with path.open("rb") as file:
            return offline.read(Transcript(str(path), path).messages(file))
    transcript = Transcript("The transcript")
    if isinstance(conversation, bytes):
        conversation = io.BytesIO(conversation)
    if isinstance(conversation, io.IOBase):
        return offline.read(transcript.messages(conversation))
    records = (dict(each) for each in conversation if isinstance(each, Mapping))
    if not (messages := list(transcript.messages_in(records))):
        raise BadInput("There is no message. Give each a `role` and a `content`.")
    return offline.read(messages)
