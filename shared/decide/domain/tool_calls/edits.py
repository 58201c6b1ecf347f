"""Turns a call to Edit, MultiEdit, Write or `apply_patch` into a diff for each file.

A hook can read the files, so its diffs are against them as they are, and have line numbers. The
service has only the call's arguments.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from decide.domain.tool_calls import agent_tools, diffs
from decide.domain.tool_calls.diffs import ADDED, GAP, KEPT, REMOVED, FileDiff, Line

Reader = Callable[[str], str | None]
"""Gives a file's text: empty if there is no such file, and None if it cannot be shown."""

_MAX_EDITS_APPLIED = 100
_MAX_CHARS = 4_000_000
_PATCH_START = "*** Begin Patch\n"
_PATCH_END = "\n*** End Patch"
_AT_THE_END = "End of File"
_REPLACES = "This replaces whatever {} holds now, which is not shown."


class _Replacement(NamedTuple):
    old_string: str
    new_string: str
    replace_all: bool


def shown(tool: str, args: Mapping[str, Any], from_the_hook: str) -> list[FileDiff]:
    """The diffs to show for a call: its hook's if they are of its files, or else its arguments'."""
    own = of_call(tool, args)
    hooks = diffs.parse(from_the_hook)
    names_its_files = {file.path for file in own} <= {file.path for file in hooks}
    return hooks if own and names_its_files else own


def of_call(tool: str, args: Mapping[str, Any], read: Reader = lambda _: None) -> list[FileDiff]:
    """Empty unless the diffs account for every argument. The call is then shown as it is."""
    match tool, args:
        case "Write", {"file_path": str(path), "content": str(content), **rest} if not rest:
            return [_of_write(path, read(path), content)]
        case "Edit", {"file_path": str(path), **edit}:
            return _of_replacements(path, [edit], read)
        case "MultiEdit", {"file_path": str(path), "edits": list(edits), **rest} if not rest:
            return _of_replacements(path, edits, read)
        case agent_tools.PATCH, {"command": str(patch), **rest} if not rest:
            return [diff for file in _parse_patch(patch) for diff in _with_its_move(file, read)]
    return []


def _of_write(path: str, before: str | None, after: str) -> FileDiff:
    if before is None:
        file = diffs.between("Write", path, "", after)
        return file._replace(notes=[_REPLACES.format("the file"), *file.notes])
    return diffs.between("Update" if before else "Add", path, before, after)


def _parse_replacement(edit: Any) -> _Replacement | None:
    match edit:
        case {"old_string": str(old), "new_string": str(new), **rest}:
            replaces_all = rest.pop("replace_all", False)
            if isinstance(replaces_all, bool) and not rest:
                return _Replacement(old, new, replaces_all)
    return None


def _of_replacements(path: str, edits: list[Any], read: Reader) -> list[FileDiff]:
    replacements = list(filter(None, map(_parse_replacement, edits)))
    if len(replacements) < len(edits):
        return []
    before = read(path)
    if before is not None and (after := _replaced(before, replacements)) is not None:
        return [_of_write(path, before, after)]
    file = FileDiff("Update", path, [], [])
    for old, new, replaces_all in replacements:
        part = diffs.between("Update", path, old, new)
        file.notes.extend(note for note in part.notes if note not in file.notes)
        file.lines.append(Line(GAP, "wherever this occurs" if replaces_all else ""))
        file.lines.extend(Line(line.mark, line.text) for line in part.lines)
    return [file]


def _replaced(before: str, replacements: list[_Replacement]) -> str | None:
    """The file after the edits, as Claude Code makes them. None if one does not fit exactly."""
    if len(replacements) > _MAX_EDITS_APPLIED:
        return None
    text = diffs.with_lf(before)
    for old, new, replaces_all in replacements:
        old = diffs.with_lf(old)
        matches = text.count(old)
        is_too_long = len(text) + matches * len(new) > _MAX_CHARS
        if not matches or (matches > 1 and not (replaces_all and old)) or is_too_long:
            return None
        if not new and not old.endswith("\n") and f"{old}\n" in text:
            old += "\n"  # Claude Code deletes the line break with the text.
        text = text.replace(old, diffs.with_lf(new))
    return text.replace("\n", "\r\n") if diffs.has_crlf(before) else text


def _parse_patch(patch: str) -> list[FileDiff]:
    """Empty for any patch that Codex, which is more lenient, could read in another way."""
    patch = patch.strip()
    if not (patch.startswith(_PATCH_START) and patch.endswith(_PATCH_END)):
        return []
    files = diffs.parse(patch[len(_PATCH_START) : -len(_PATCH_END)])
    allowed_marks = {"Add": ADDED, "Update": GAP + KEPT + REMOVED + ADDED}
    for file in files:
        for line in file.lines:
            hides_a_heading = line.mark == KEPT and line.text.lstrip().startswith("***")
            is_numbered = line.old or line.new  # Codex takes no line numbers.
            if line.mark not in allowed_marks.get(file.verb, "") or hides_a_heading or is_numbered:
                return []
    return files


def _with_its_move(file: FileDiff, read: Reader) -> list[FileDiff]:
    """A patched file's diff, and that of any file which is lost when it is moved there."""
    patched = _of_patched_file(file, read)
    target = file.moved_to
    if target is None or (lost := read(target)) == "":
        return [patched]
    if lost is None:
        return [patched._replace(notes=[*patched.notes, _REPLACES.format(target)])]
    return [patched, diffs.between("Delete", target, lost, "")]


def _of_patched_file(file: FileDiff, read: Reader) -> FileDiff:
    before = read(file.path)
    if file.verb == "Add":
        return _of_write(file.path, before, "".join(f"{line.text}\n" for line in file.lines))
    if before is None:
        return file
    if file.verb == "Delete":
        return diffs.between("Delete", file.path, before, "")
    if _AT_THE_END in file.notes or (after := _patched(before, file.lines)) is None:
        return file
    against_the_file = diffs.between("Update", file.path, before, after)
    return against_the_file._replace(notes=file.notes + against_the_file.notes)


def _patched(before: str, lines: list[Line]) -> str | None:
    """The file with a patch's hunks applied in order. None if one is not found as it is written."""
    hunks: list[list[Line]] = []
    for line in lines:
        if line.mark == GAP or not hunks:
            hunks.append([])
        hunks[-1].append(line)
    done = ""
    rest = "\n" + before.removesuffix("\n") + "\n"  # Each line has a break on both sides.
    for hunk in hunks:
        anchor = f"\n{hunk[0].text}" if hunk[0].mark == GAP and hunk[0].text else ""
        old = "".join(f"\n{line.text}" for line in hunk if line.mark in (KEPT, REMOVED))
        new = "".join(f"\n{line.text}" for line in hunk if line.mark in (KEPT, ADDED))
        anchor_at = rest.find(f"{anchor}\n")
        start = rest.find(f"{old}\n", anchor_at + len(anchor))
        if not old or min(anchor_at, start) < 0 or len(hunks) > _MAX_EDITS_APPLIED:
            return None
        done += rest[:start] + new
        rest = rest[start + len(old) :]
    return (done + rest)[1:]
