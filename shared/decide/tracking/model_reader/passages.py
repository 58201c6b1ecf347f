"""Prepares a conversation for a model: cuts it into passages, and groups those into windows.

A window is the run of passages that one request holds.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from decide.domain.masking import masked
from decide.tracking.finders import answers
from decide.tracking.language import pasted, prose
from decide.tracking.transcripts.places import Place

WINDOW_CHARS = 24_000
"""The most prose in one request, which is about 6,000 tokens."""
_PER_PASSAGE = 50
"""What a passage's number and speaker add to a prompt."""
_LEAD_CHARS = 2_000


class Passage(NamedTuple):
    """A message's prose or one answer at a prompt, with credentials masked."""

    place: Place
    text: str
    answer: tuple[str, str] | None = None
    """The question and its answer as they were written. Only `text` is sent."""

    @property
    def size(self) -> int:
        return len(self.text) + _PER_PASSAGE


def split_message(place: Place) -> Iterator[Passage]:
    """Yields a passage for each answer and for the prose, which is split if it exceeds a window."""
    for answer in place.message.answers:
        yield Passage(place, answers.quotation(*answer)[: WINDOW_CHARS // 2], answer)
    # Masking comes first, since cutting could part a secret from the name that gives it away.
    text = prose.without_code(masked(place.message.text), "\n[code]\n")
    text = pasted.without_pastes(text).strip()
    start = 0
    while start < len(text):
        end = start + WINDOW_CHARS - _PER_PASSAGE
        if end < len(text):
            breaks = (text.rfind(each, end - _LEAD_CHARS, end) for each in ("\n", ". ", " "))
            end = next((each + 1 for each in breaks if each >= 0), end)
        yield Passage(place, text[start:end])
        start = end


def end_of_window(passages: Sequence[Passage], start: int) -> int:
    """Returns the exclusive end index of the longest window that begins at `start`."""
    end = start + 1
    size = passages[start].size
    while end < len(passages) and (size := size + passages[end].size) <= WINDOW_CHARS:
        end += 1
    return end


def lead_up(passages: Sequence[Passage], start: int) -> list[Passage]:
    """Returns the text just before a window, as context for a "yes" at the window's start."""
    earlier = list[Passage]()
    room = _LEAD_CHARS
    for each in reversed(passages[max(start - 2, 0) : start]):
        if room > 0:
            earlier.insert(0, each._replace(text=each.text[-room:]))
            room -= len(each.text)
    return earlier
