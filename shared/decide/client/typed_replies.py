"""Reads what a person typed in reply to numbered options. In doubt it reads nothing."""

import re
from collections.abc import Sequence

from decide.domain.text import folded

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_LEAD_IN = re.compile(
    r"(?:(?:ok|okay|please|just|let'?s|i(?:'d|'ll)?|we(?:'ll)?|go|going|with|for|use|do|pick|take"
    r"|choose|prefer|want|like|the)\b[ ,]+)*"
)
_COURTESY = re.compile(r"[ ,]+(?:please|thanks|thank you)$")
_POSITION = re.compile(r"(?:(?:option|choice|number|no\.|#) ?)?(\w+)(?: (?:one|option|choice))?")
_NEGATION = re.compile(
    r"\b(?:not?|nope|never|neither|nor|none|without|except|but|avoid|dont|cannot|\w+n't)\b"
)
_EDGES = " .!,)(\"'`*“”"
_SHORTEST_PART = 3


def _plain(text: str) -> str:
    return folded(text).replace("’", "'").strip(_EDGES)


def read(reply: str, labels: Sequence[str], *, careful: bool) -> int | None:
    """The position of the option that the reply names. If `careful`, a partial label names none."""
    said = _plain(reply)
    names = [_plain(label) for label in labels]
    core = _COURTESY.sub("", _LEAD_IN.sub("", said, count=1)).strip(_EDGES)
    for text in filter(None, (said, core)):
        meant = {n for n, name in enumerate(names, 1) if text in (name, f"{n}. {name}")}
        meant |= {n for n in _position(text, len(names)) if 1 <= n <= len(names)}
        if meant:
            return _only(meant)
    if careful or not core or core.isdecimal():
        return None
    number = _only({n for n, name in enumerate(names, 1) if _is_part(core, name)})
    # "execute" is part of "Don't execute", and means the opposite.
    if number is None or _is_negated(core) != _is_negated(names[number - 1]):
        return None
    return number


def _is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def _only(numbers: set[int]) -> int | None:
    return next(iter(numbers)) if len(numbers) == 1 else None


def _position(text: str, count: int) -> list[int]:
    word = match[1] if (match := _POSITION.fullmatch(text)) else ""
    if digits := re.fullmatch(r"(\d{1,3})(?:st|nd|rd|th)?", word):
        return [int(digits[1])]
    spelt = [words.index(word) + 1 for words in (_ORDINALS, _NUMBERS) if word in words]
    return [count] if word == "last" else spelt


def _is_part(text: str, label: str) -> bool:
    if len(text) >= _SHORTEST_PART or not text.isascii():
        return text in label
    return text in re.findall(r"[\w+#]+", label)
