"""Files through which the permission hook and the hook after the tool call communicate.

An `allowed` note holds the decision's ID, on its first line, and the approver's remarks. No runtime
passes those to the model, so the later hook does.

A `waiting` note exists while the permission hook waits. Claude Code does not tell that hook when
its prompt is answered at the keyboard, so the later hook signals it by deleting the note.
"""

import contextlib
import secrets
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from decide.agents.hooks.hook_run import HookRun, Json
from decide.agents.hooks.session_files import short_hash
from decide.domain.limits import DAY
from decide.domain.tool_calls import agent_tools
from decide.settings import home


class Allowed(NamedTuple):
    decision_id: str
    remarks: str


def _folder() -> Path:
    return home.folder() / "prompts"


def _agent_prefix(hook: HookRun) -> str:
    return short_hash(hook.session_id, hook.event.get("agent_id"))


def _call_prefix(hook: HookRun, args: Json) -> str:
    tool = hook.event["tool_name"]
    # Both hooks must compute the same prefix. A plan's arguments change on approval, so they are
    # ignored, which is safe because a session has one plan at a time.
    is_ignored = tool == agent_tools.PLAN or not isinstance(args, dict)
    stable_args = {} if is_ignored else agent_tools.without_remarks(tool, args)
    return f"{_agent_prefix(hook)}-{short_hash(tool, stable_args)}"


def leave(hook: HookRun, args: Json, state: str, text: str = "") -> Path:
    """Writes a note, and returns its path. `state` is `waiting` or `allowed`."""
    name = f"{_call_prefix(hook, args)}-{state}-{time.time_ns()}-{secrets.token_hex(4)}"
    home.write_privately(_folder() / name, text)
    return _folder() / name


def _read_and_delete(notes: Iterable[Path], limit: int | None = None) -> list[Allowed]:
    taken: list[str] = []
    for note in sorted(notes):
        with contextlib.suppress(FileNotFoundError):  # The hook of a parallel call has taken it.
            text = note.read_text(encoding="utf-8")
            note.unlink()
            taken.append(text)
        if len(taken) == limit:
            break
    return [Allowed(*text.partition("\n")[::2]) for text in taken if text]


def take(hook: HookRun) -> Allowed | None:
    """Takes one note of the call that has just run, and returns it if it is an `allowed` one.

    Of identical calls, an `allowed` one comes before a `waiting` one, and then the oldest.
    """
    notes = _folder().glob(f"{_call_prefix(hook, hook.event['tool_input'])}-*")
    return next(iter(_read_and_delete(notes, 1)), None)


def take_all(hook: HookRun) -> list[str]:
    """Takes this agent's remarks at the end of a turn, and deletes notes over 30 days old."""
    for note in _folder().glob("*"):
        with contextlib.suppress(FileNotFoundError):
            if note.stat().st_mtime < time.time() - 30 * DAY:
                note.unlink()
    notes = _read_and_delete(_folder().glob(f"{_agent_prefix(hook)}-*"))
    return [note.remarks for note in notes if note.remarks]
