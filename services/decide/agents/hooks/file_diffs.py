"""Compares an edit with the files on the agent's machine, for the person who reviews it."""

import json
from functools import partial
from pathlib import Path

from decide.agents.hooks.hook_run import Json
from decide.client.attachments import is_a_secret
from decide.domain import limits
from decide.domain.masking import masked
from decide.domain.text import well_formed
from decide.domain.tool_calls import diffs, edits
from decide.domain.tool_calls.diffs import ADDED, FileDiff

_MAX_FILE_BYTES = 2 * 1024 * 1024
_MAX_FILES = 100
_CONTEXT_LINES = (20, 3, 0)
"""Unchanged lines to send around each change. Fewer are sent if the diff is otherwise too large."""


def request_fields(tool: str, args: Json, where: Json) -> Json:
    """A request's `diff`. Without one, the service shows what the arguments alone say."""
    files = edits.of_call(tool, args)
    if not 0 < len(files) <= _MAX_FILES:
        return {}
    files = edits.of_call(tool, args, partial(_read, where))
    for context in _CONTEXT_LINES:
        text = well_formed(diffs.written(files, context))
        if len(text.encode()) <= limits.DIFF_BYTES * 0.9:  # Masks can make it longer.
            shown = diffs.parse(text)
            if _would_add_a_secret(shown, args):
                break
            return {"diff": diffs.written(list(map(_masked, shown)), context)}
    return {}


def _would_add_a_secret(files: list[FileDiff], args: Json) -> bool:
    """Whether an edit to part of a line would bring a credential from the rest of that line."""
    given = json.dumps(args)
    added = (line.text for file in files for line in file.lines if line.mark == ADDED)
    return any(masked(text) != text and json.dumps(text)[1:-1] not in given for text in added)


def _masked(file: FileDiff) -> FileDiff:
    """Masks the lines that come from the file. The added ones are the agent's, and stay whole."""
    lines = [e if e.mark == ADDED else e._replace(text=masked(e.text)) for e in file.lines]
    return file._replace(lines=lines)


def _read(where: Json, name: str) -> str | None:
    path = Path(where["folder"], name)
    try:
        if is_a_secret(path, where["root"]):
            return None
        if not path.exists():
            return ""
        if not path.is_file() or path.stat().st_size > _MAX_FILE_BYTES:
            return None
        text = path.read_bytes().decode("utf-8-sig")
    except (OSError, ValueError):
        return None
    return None if "PRIVATE KEY" in text or "\0" in text else text
