"""Streams the records of a JSON or JSONL transcript, however it is laid out."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from decide.domain.errors import BadInput
from decide.tracking.finders import explicit

PIECE = 1 << 18
"""How many characters of a file are read at a time."""
_DECODER = json.JSONDecoder(strict=False)
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_NO_ESCAPE = re.compile(r"[^\\]{6}")
"""Matches six characters with no backslash. A cut after them cannot split a JSON escape."""
_FENCE = re.compile(r"\n[ \t]*(```|~~~)[^`\n]*(?=\n)")


def _shrink_long_string(piece: str) -> str:
    """If a piece lies inside one huge JSON string, keeps only the text near decision phrases."""
    start = _NO_ESCAPE.search(piece)
    end = _NO_ESCAPE.search(piece, max(len(piece) - 1000, 0))
    if len(piece) < PIECE or not start or not end or "\n" in piece:
        return piece
    middle = piece[start.end() : end.end()]
    if '"' in middle.replace("\\\\", "").replace('\\"', ""):
        return piece
    try:
        text = _DECODER.decode(f'"{middle}"')
    except ValueError:
        return piece
    # Every fence stays, since only the whole message shows which side of one is code.
    first, *fenced = _FENCE.split(text)
    kept = explicit.excerpt_around_cues(first)
    for fence, after in zip(fenced[::2], fenced[1::2], strict=True):
        kept += [fence, *explicit.excerpt_around_cues(after)]
    # Paragraph breaks keep the two cut ends from reading as one sentence.
    replacement = json.dumps("\n\n".join(["", *kept, ""]))[1:-1]
    return piece[: start.end()] + replacement + piece[end.end() :]


def lines(pieces: Iterator[str]) -> Iterator[str]:
    parts: list[str] = []
    for piece in pieces:
        *whole, rest = piece.split("\n")
        for line in whole:
            yield "".join([*parts, line, "\n"]) if parts else f"{line}\n"
            parts.clear()
        parts.append(rest)
    yield "".join(parts)


def records(
    sample: str, rest: Iterator[str], on_broken_line: Callable[[int], object]
) -> Iterator[Any]:
    """Parses a JSON array, indented JSON or JSONL. `sample` is the file's first piece."""
    pieces = chain([sample], map(_shrink_long_string, rest))
    if sample.startswith("["):
        return _parse_values(chain([next(pieces)[1:]], pieces))
    # In indented JSON, the first line ends in `{`, `[` or `,` and the second starts with a space.
    is_indented = re.match(r"[^\n]*[{\[,]\s*\n\s", sample)
    return _parse_values(pieces) if is_indented else parse_jsonl(pieces, on_broken_line)


def parse_jsonl(pieces: Iterator[str], on_broken_line: Callable[[int], object]) -> Iterator[Any]:
    for number, line in enumerate(lines(pieces), 1):
        try:
            yield _DECODER.raw_decode(line.lstrip())[0]
        except (ValueError, RecursionError):
            if line.strip():
                on_broken_line(number)


def _parse_values(pieces: Iterator[str]) -> Iterator[Any]:
    """Parses JSON values that follow one another, as in an array. The last may be cut short."""
    buffer = ""
    position = 0
    while True:
        gap = _BETWEEN_VALUES.match(buffer, position)
        try:
            value, position = _DECODER.raw_decode(buffer, gap.end() if gap else position)
        except (ValueError, RecursionError) as error:
            # Doubling what is held keeps the time for one long value linear.
            more = [each for _, each in zip(range(1 + len(buffer) // PIECE), pieces, strict=False)]
            if not more:
                _raise_unless_truncated(buffer, error)
                return
            buffer = "".join([buffer[position:], *more])
            position = 0
        else:
            yield value


def _raise_unless_truncated(buffer: str, error: Exception) -> None:
    at = getattr(error, "pos", 0)
    cause = getattr(error, "msg", "it is nested too deeply")
    if not cause.startswith("Unterminated") and "}" in buffer[at:]:
        raise BadInput(f"The JSON is broken: {cause}, near {buffer[at : at + 40]!r}.")
