"""Works out what a call to an editing tool changes, line by line.

A diff is stored as text, in the form of Codex's `apply_patch` with line numbers added. The first
character of each line says what it is, so a file's text cannot pass for a heading:

    *** Update File: src/pricing.py
    *** Its lines end in CRLF.
    @@ -12 +12 @@
     def total():
    -    return 1
    +    return 2
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_MAX_PAIRS_COMPARED = 400_000_000
"""The comparison takes one bit for each pair of lines. More are shown as all replaced."""
_HEADING = re.compile(r"\*\*\* (Add|Update|Delete|Write) File: (.+)")
_MOVE = "Move to: "
_POSITION = re.compile(r"@@ -(\d{1,9}) \+(\d{1,9}) @@")

KEPT = " "
REMOVED = "-"
ADDED = "+"
GAP = "@"
"""Starts a hunk: lines that follow one another in the file."""


class Line(NamedTuple):
    mark: str
    text: str
    old: int | None = None
    """Its number before the change. None if it is new, or the file was not read."""
    new: int | None = None


class FileDiff(NamedTuple):
    verb: str
    """Add, Update or Delete. Or Write, if it is not known what the file holds now."""
    path: str
    notes: list[str]
    lines: list[Line]

    @property
    def moved_to(self) -> str | None:
        return next((e.removeprefix(_MOVE) for e in self.notes if e.startswith(_MOVE)), None)

    def lines_marked(self, mark: str) -> int:
        return sum(line.mark == mark for line in self.lines)


def compare(before: Sequence[str], after: Sequence[str]) -> list[Line]:
    """Every item of both lists, marked as kept, removed or added, and numbered from 1."""
    lines = []
    old = 0
    new = 0
    for old_start, new_start, size in _matching_blocks(before, after):
        lines += [Line(REMOVED, before[n], n + 1, None) for n in range(old, old_start)]
        lines += [Line(ADDED, after[n], None, n + 1) for n in range(new, new_start)]
        old = old_start + size
        new = new_start + size
        kept = zip(range(old_start, old), range(new_start, new), strict=True)
        lines += [Line(KEPT, before[n], n + 1, m + 1) for n, m in kept]
    return lines


def _matching_blocks(before: Sequence[str], after: Sequence[str]) -> list[tuple[int, int, int]]:
    """Each run that both have: its start in each, and its length. An empty run ends the list."""
    from rapidfuzz.distance import Indel, Postfix, Prefix

    numbers: dict[str, int] = {}  # rapidfuzz would compare texts only by their hashes.
    old = [numbers.setdefault(text, len(numbers)) for text in before]
    new = [numbers.setdefault(text, len(numbers)) for text in after]
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    if (len(old) - head - tail) * (len(new) - head - tail) > _MAX_PAIRS_COMPARED:
        return [(0, 0, head), (len(old) - tail, len(new) - tail, tail)]
    return [(run.a, run.b, run.size) for run in Indel.editops(old, new).as_matching_blocks()]


def has_crlf(text: str) -> bool:
    """Whether the text has several lines, and each line break is CRLF."""
    return "\n" in text and text.count("\r\n") == text.count("\n")


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n") if has_crlf(text) else text


def between(verb: str, path: str, before: str, after: str) -> FileDiff:
    """The diff of two texts. CRLF line breaks get one note, and are not shown on each line."""
    notes = []
    endings = ["CRLF" if has_crlf(text) else "LF" for text in (before, after) if "\n" in text]
    if len(set(endings)) == 2:
        notes.append(f"Its line breaks change from {endings[0]} to {endings[1]}.")
    elif "CRLF" in endings:
        notes.append("Its lines end in CRLF.")
    sides = [with_lf(text).split("\n") for text in (before, after)]
    if before and after and before.endswith("\n") != after.endswith("\n"):
        notes.append(f"The line break at its end is {'removed' if sides[1][-1] else 'added'}.")
    sides = [side if side[-1] else side[:-1] for side in sides]
    return FileDiff(verb, path, notes, compare(*sides))


def near_changes(lines: Sequence[Line], distance: int) -> list[bool]:
    """For each line, whether a change is at most that many lines away."""
    is_near = [False] * len(lines)
    for position, line in enumerate(lines):
        if line.mark in (ADDED, REMOVED):
            start = max(position - distance, 0)
            end = min(position + distance + 1, len(lines))
            is_near[start:end] = [True] * (end - start)
    return is_near


def written(files: Sequence[FileDiff], context: int) -> str:
    """The diff as text, with at most `context` unchanged lines on each side of a change."""
    text = []
    for file in files:
        path = file.path.replace("\n", "⟨U+000A⟩")
        text.append(f"*** {file.verb} File: {path}")
        text += [f"*** {note}" for note in file.notes]
        text += _written_lines(file.lines, context)
    return "\n".join(text)


def _written_lines(lines: Sequence[Line], context: int) -> Iterator[str]:
    follows_a_gap = True
    anchor = ""
    shift = 0  # The lines added so far, less those removed.
    for line, is_near in zip(lines, near_changes(lines, context), strict=True):
        if line.mark == GAP or not is_near:
            follows_a_gap = True
            anchor = line.text if line.mark == GAP else anchor
            continue
        if follows_a_gap and (line.old or line.new):
            old = line.old or (line.new or 0) - shift
            yield f"@@ -{old} +{old + shift} @@"
        elif follows_a_gap:
            yield f"@@ {anchor}".rstrip()
        follows_a_gap = False
        anchor = ""
        shift += {ADDED: 1, REMOVED: -1}.get(line.mark, 0)
        yield line.mark + line.text


def parse(text: str) -> list[FileDiff]:
    """Reads what `written` gives. The list is empty if any line is not of that form."""
    files: list[FileDiff] = []
    old = 0  # The numbers of the next line, or 0 while they are not known.
    new = 0
    for row in text.split("\n"):
        mark = row[:1] or KEPT
        if heading := _HEADING.fullmatch(row):
            files.append(FileDiff(heading[1], heading[2], [], []))
            old = 0
            new = 0
        elif files and row.startswith("*** "):
            files[-1].notes.append(row[4:])
        elif files and row.startswith("@@"):
            position = _POSITION.fullmatch(row)
            old, new = map(int, position.groups()) if position else (0, 0)
            files[-1].lines.append(Line(GAP, "" if position else row[3:]))
        elif files and mark in (KEPT, REMOVED, ADDED):
            in_old = old if old and mark != ADDED else None
            in_new = new if new and mark != REMOVED else None
            files[-1].lines.append(Line(mark, row[1:], in_old, in_new))
            old += bool(in_old)
            new += bool(in_new)
        else:
            return []
    return files
