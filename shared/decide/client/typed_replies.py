"""Matches a person's typed reply to one of the numbered options. An unclear reply matches none."""

import re
from collections.abc import Sequence

from decide.domain.text import folded

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
# Filler before the choice: "ok, let's go with the " in "ok, let's go with the second".
_LEAD_IN = re.compile(
    r"(?:(?:ok|okay|please|just|let'?s|i(?:'d|'ll)?|we(?:'ll)?|go|going|with|for|use|do|pick|take"
    r"|choose|prefer|want|like|the)\b[ ,]+)*"
)
# Filler after the choice: ", thanks".
_COURTESY = re.compile(r"[ ,]+(?:please|thanks|thank you)$")
# Captures the word that may be a position: "2" in "option 2" or "#2", "last" in "last one".
_POSITION = re.compile(r"(?:(?:option|choice|number|no\.|#) ?)?(\w+)(?: (?:one|option|choice))?")
# "no", "not", "don't", "without" and the like.
_NEGATION = re.compile(
    r"\b(?:not?|nope|never|neither|nor|none|without|except|but|avoid|dont|cannot|\w+n't)\b"
)
_PUNCTUATION = " .!,)(\"'`*“”"
_SHORTEST_PART = 3


def _normalize(text: str) -> str:
    return folded(text).replace("’", "'").strip(_PUNCTUATION)


def read(reply: str, labels: Sequence[str], *, careful: bool) -> int | None:
    """The position of the option that the reply names. If `careful`, a partial label names none."""
    normalized = _normalize(reply)
    names = [_normalize(label) for label in labels]
    without_filler = _COURTESY.sub("", _LEAD_IN.sub("", normalized, count=1)).strip(_PUNCTUATION)
    for text in filter(None, (normalized, without_filler)):
        matches = {n for n, name in enumerate(names, 1) if text in (name, f"{n}. {name}")}
        matches |= {n for n in _parse_position(text, len(names)) if 1 <= n <= len(names)}
        if matches:
            return _sole_member(matches)
    if careful or not without_filler or without_filler.isdecimal():
        return None
    number = _sole_member(
        {n for n, name in enumerate(names, 1) if _is_part_of_label(without_filler, name)}
    )
    # "execute" is part of "Don't execute", and means the opposite.
    if number is None or _is_negated(without_filler) != _is_negated(names[number - 1]):
        return None
    return number


def _is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def _sole_member(numbers: set[int]) -> int | None:
    return next(iter(numbers)) if len(numbers) == 1 else None


def _parse_position(text: str, count: int) -> list[int]:
    """Reads "2", "2nd", "second", "two" or "last" as a one-item list. Other text gives []."""
    word = match[1] if (match := _POSITION.fullmatch(text)) else ""
    if digits := re.fullmatch(r"(\d{1,3})(?:st|nd|rd|th)?", word):
        return [int(digits[1])]
    spelt = [words.index(word) + 1 for words in (_ORDINALS, _NUMBERS) if word in words]
    return [count] if word == "last" else spelt


def _is_part_of_label(text: str, label: str) -> bool:
    """Whether the label contains the text. Short ASCII text, like "go", must be a whole word."""
    if len(text) >= _SHORTEST_PART or not text.isascii():
        return text in label
    return text in re.findall(r"[\w+#]+", label)
