"""Notes that a permission hook leaves for the hook that runs after its tool call.

No runtime passes an approval's rationale on to the model, and Claude Code does not tell a waiting
hook that its prompt was answered at the keyboard. So the later hook delivers the one, and shows
the other by taking the note away.
"""

import contextlib
import hashlib
import secrets
import time
from collections.abc import Iterable
from pathlib import Path

from decide.agents.hooks.session import Json, Session
from decide.domain import json_values
from decide.domain.limits import DAY
from decide.domain.tool_calls import agent_tools
from decide.settings import home


def _folder() -> Path:
    return home.folder() / "prompts"


def _short(*parts: object) -> str:
    return hashlib.sha256(json_values.canonical(parts).encode()).hexdigest()[:16]


def _of_the_agent(session: Session) -> str:
    return _short(session.id, session.event.get("agent_id"))


def _of_the_call(session: Session, args: Json) -> str:
    tool = session.event["tool_name"]
    # A plan's input is not the same after its approval, and a session has one plan at a time.
    same_before_and_after = (
        {} if tool == agent_tools.PLAN else agent_tools.without_remarks(tool, args)
    )
    return f"{_of_the_agent(session)}-{_short(tool, same_before_and_after)}"


def leave(session: Session, args: Json, state: str, text: str = "") -> Path:
    """Notes that a call is `waiting`, or is `allowed` with this to say to the model."""
    name = f"{_of_the_call(session, args)}-{state}-{time.time_ns()}-{secrets.token_hex(4)}"
    home.write_privately(_folder() / name, text)
    return _folder() / name


def _taken(notes: Iterable[Path], limit: int | None = None) -> list[str]:
    taken: list[str] = []
    for note in sorted(notes):
        with contextlib.suppress(FileNotFoundError):  # The hook of a parallel call has taken it.
            text = note.read_text(encoding="utf-8")
            note.unlink()
            taken.append(text)
        if len(taken) == limit:
            break
    return list(filter(None, taken))


def take(session: Session) -> list[str]:
    """Takes one note of the call that has just run, and gives what it has to say to the model.

    Of identical calls, an `allowed` one comes before a `waiting` one, and then the oldest.
    """
    return _taken(_folder().glob(f"{_of_the_call(session, session.event['tool_input'])}-*"), 1)


def take_all(session: Session) -> list[str]:
    """Takes the notes that are left at the end of a turn, and clears away any of dead sessions."""
    for note in _folder().glob("*"):
        with contextlib.suppress(FileNotFoundError):
            if note.stat().st_mtime < time.time() - 30 * DAY:
                note.unlink()
    return _taken(_folder().glob(f"{_of_the_agent(session)}-*"))
