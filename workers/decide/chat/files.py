"""The files that follow a question in chat: its attachments, and its text if that is too long.

Callers pass decisions whose credentials are already masked.
"""

from collections.abc import AsyncIterator

from decide.chat.bot import File
from decide.domain.model.decision import Decision
from decide.domain.stored import digest
from decide.domain.views import letters
from decide.store.archive import attachments

_WHAT_THE_FILES_SHOW = {
    *("question", "context", "task", "last_words", "diff", "action", "options", "input"),
    *("wordings", "after", "rejections", "attachments"),
}


def digest_of(decision: Decision) -> str:
    """A hash that changes when files that were sent are outdated, as after a redaction."""
    return digest(decision.model_dump(mode="json", include=_WHAT_THE_FILES_SHOW))


def whole_text(decision: Decision) -> File:
    blocks = [letters.question(decision), *letters.particulars(decision, None, whole=True)]
    # The byte order mark keeps a phone's viewer from guessing another encoding.
    return File(f"{decision.id}.txt", f"{letters.as_text(blocks)}\n".encode("utf-8-sig"))


async def attached(decision: Decision) -> AsyncIterator[File]:
    for attachment in decision.attachments:
        if content := await attachments.content(attachment.id):
            yield File(attachment.name, content, attachment.is_image)
