"""Orders and summarises a digest: one message that combines several notices about decisions."""

from collections import Counter

from decide.delivery.pacing import Notice
from decide.domain.text import counted

WAITING = "Waiting for an answer"
AUTOMATIC = "Answered automatically"
UPDATED = "Updated"
_HEADINGS = (WAITING, AUTOMATIC, UPDATED)


def heading(notice: Notice) -> str:
    if notice.asks:
        return WAITING
    answer = notice.decision.answer
    return AUTOMATIC if answer and answer.authority == "auto" else UPDATED


def in_order(batch: list[Notice]) -> list[Notice]:
    """Sorts by section, urgent first. Of a question and its reminders, only the last is kept."""
    latest = {}
    for notice in batch:
        subject = "the question" if notice.asks else f"event {notice.delivery.number}"
        latest[notice.decision.id, subject] = notice
    return sorted(
        latest.values(), key=lambda e: (_HEADINGS.index(heading(e)), e.decision.urgency != "high")
    )


def summary(batch: list[Notice]) -> str:
    """The digest's headline, such as "2 decisions needed, 1 updated"."""
    counts = Counter(map(heading, batch))
    parts = {
        WAITING: f"{counted(counts[WAITING], 'decision')} needed",
        AUTOMATIC: f"{counts[AUTOMATIC]:,} answered automatically",
        UPDATED: f"{counts[UPDATED]:,} updated",
    }
    return ", ".join(text for name, text in parts.items() if counts[name])
