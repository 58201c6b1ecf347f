"""Lays out a file's diff for a page: folded runs, changed words and syntax colours."""

import re
import time
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import NamedTuple

from markupsafe import Markup
from pygments.lexers import get_lexer_by_name
from pygments.token import Token

from decide.domain.text import revealed
from decide.domain.tool_calls import diffs
from decide.domain.tool_calls.diffs import ADDED, GAP, KEPT, REMOVED, FileDiff, Line
from decide.domain.views import calls, markup

_LEXERS = {
    **{name: name for name in ("py", "js", "jsx", "ts", "tsx", "go", "rs", "java", "c", "cpp")},
    **{name: name for name in ("cs", "rb", "php", "swift", "sh", "sql", "css", "html", "xml")},
    **{name: name for name in ("json", "yaml", "toml", "ini", "tf", "lua")},
    "kt": "kotlin",
    "h": "c",
    "mjs": "js",
    "yml": "yaml",
    "pyi": "py",
}
"""By a file's extension. Only common languages are listed, as some lexers are slow on odd text."""
_COLOURS = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Name.Tag: "keyword",
    Token.String: "string",
    Token.Number: "number",
    Token.Name.Function: "defined",
    Token.Name.Class: "defined",
}
_MAX_CHARS_COLOURED = 40_000
_MAX_LINE_CHARS = 1_000
"""A longer line gets neither colours nor marked words."""
_SECONDS_FOR_COLOURS = 0.25
_MIN_FOLDED = 3
_WORD = re.compile(r"\w+|\s+|.")

Classes = list[str]
"""The CSS classes of each character in a line."""


class Row(NamedTuple):
    line: Line
    html: Markup


class Run(NamedTuple):
    is_folded: bool
    rows: list[Row]


def lay_out(files: list[FileDiff]) -> Iterator[tuple[FileDiff, list[Run]]]:
    """Every line of each file. Only unchanged lines that lie away from any change are folded."""
    give_up = time.monotonic() + _SECONDS_FOR_COLOURS
    is_small = sum(len(line.text) for file in files for line in file.lines) <= _MAX_CHARS_COLOURED
    for file in files:
        lines = [line._replace(text=revealed(line.text)) for line in file.lines]
        classes = [[""] * len(line.text) for line in lines]
        if is_small:
            _colour(file.path, lines, classes, give_up)
        _mark_changed_words(lines, classes)
        rows = [Row(e, _html(e.text, each)) for e, each in zip(lines, classes, strict=True)]
        is_near = diffs.near_changes(lines, calls.CONTEXT_LINES)
        is_far = [e.mark == KEPT and not near for e, near in zip(lines, is_near, strict=True)]
        runs = []
        for far, group in groupby(zip(is_far, rows, strict=True), key=lambda pair: pair[0]):
            run = [row for _, row in group]
            runs.append(Run(far and len(run) >= _MIN_FOLDED, run))
        yield file, runs


def _colour(path: str, lines: list[Line], classes: list[Classes], give_up: float) -> None:
    name = _LEXERS.get(path.rpartition(".")[2].lower())
    if name is None or any(len(line.text) > _MAX_LINE_CHARS for line in lines):
        return
    lexer = get_lexer_by_name(name)
    # Each side of each hunk is read alone, so that an open string cannot colour the next.
    hunk_numbers = list(accumulate(line.mark == GAP for line in lines))
    for _, hunk in groupby(range(len(lines)), key=hunk_numbers.__getitem__):
        positions = list(hunk)
        for side in (REMOVED, ADDED):
            chosen = [n for n in positions if lines[n].mark in (KEPT, side)]
            text = "".join(f"{lines[n].text}\n" for n in chosen)
            colours = [""] * len(text)
            for start, kind, value in lexer.get_tokens_unprocessed(text):
                if time.monotonic() > give_up:
                    return
                colour = next((_COLOURS[each] for each in kind.split() if each in _COLOURS), "")
                colours[start : start + len(value)] = [colour] * len(value)
            start = 0
            for n in chosen:
                classes[n] = colours[start : start + len(lines[n].text)]
                start += len(lines[n].text) + 1


def _mark_changed_words(lines: list[Line], classes: list[Classes]) -> None:
    """Pairs each removed line with the added line that takes its place."""
    removed: list[int] = []
    paired = 0
    for position, line in enumerate(lines):
        if line.mark == REMOVED:
            removed.append(position)
        elif line.mark == ADDED and paired < len(removed):
            _mark_pair(lines, classes, removed[paired], position)
            paired += 1
        elif line.mark != ADDED:
            removed = []
            paired = 0


def _mark_pair(lines: list[Line], classes: list[Classes], old: int, new: int) -> None:
    longest = max(len(lines[old].text), len(lines[new].text))
    if longest > _MAX_LINE_CHARS:
        return
    words = diffs.compare(_WORD.findall(lines[old].text), _WORD.findall(lines[new].text))
    if 3 * sum(len(word.text) for word in words if word.mark == KEPT) < longest:
        return  # The lines have too little in common for marks to help.
    for position, side in ((old, REMOVED), (new, ADDED)):
        marks = [word.mark for word in words if word.mark in (KEPT, side) for _ in word.text]
        classes[position] = [
            f"{colour} changed".strip() if mark == side else colour
            for colour, mark in zip(classes[position], marks, strict=True)
        ]


def _html(text: str, classes: Classes) -> Markup:
    for named in markup.NAMED.finditer(text):  # Left in one piece, to be marked.
        classes[named.start() : named.end()] = [classes[named.start()]] * len(named[0])
    pieces = []
    start = 0
    for names, group in groupby(classes):
        end = start + len(list(group))
        piece = markup.marked(text[start:end])
        pieces.append(Markup('<span class="{}">{}</span>').format(names, piece) if names else piece)
        start = end
    return Markup().join(pieces)
