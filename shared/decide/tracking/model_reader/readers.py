"""Which model reads: the one that is named now, or else the one that the user chose before."""

import os
from pathlib import Path
from typing import NamedTuple

from decide.domain import times
from decide.domain.errors import BadInput, BadSettings
from decide.domain.masking import masked
from decide.domain.text import shorten
from decide.settings import home
from decide.tracking.model_reader import hosted, programs

_TIMEOUT = "3m"
_REMEMBERED = "reader.json"
_PROGRAMS = {"claude": programs.ask_claude, "codex": programs.ask_codex}


class Reader(NamedTuple):
    name: str
    """`offline`, `claude`, `codex`, PROVIDER:MODEL or a shell command."""
    folder: str | None = None
    """For a command, the folder in which it was given. It runs there while that exists."""

    @property
    def shown(self) -> str:
        if self == OFFLINE:
            return "the offline reader"
        return self.name if self.folder is None else f"`{shorten(masked(self.name), 80)}`"

    def ask(self, prompt: str, timeout: float | None) -> str:
        if timeout is None:
            timeout = times.duration(os.environ.get("DECIDE_READER_TIMEOUT") or _TIMEOUT)
        if self.folder is not None:
            return programs.ask_command(self.name, Path(self.folder), prompt, timeout)
        if self.name in _PROGRAMS:
            return _PROGRAMS[self.name](prompt, timeout)
        return hosted.ask(self.name, prompt, timeout)


OFFLINE = Reader("offline")


def named(name: str | None, command: str | None = None) -> Reader | None:
    """The reader that `--reader` or `--reader-command` names, if either is given."""
    if name and command:
        raise BadInput("Name either a reader or a reader's command, and not both.")
    if command:
        return Reader(command, str(Path.cwd()))
    if not name:
        return None
    name = name.strip()
    if name.lower() in (OFFLINE.name, *_PROGRAMS):
        return Reader(name.lower())
    if not all(name.partition(":")):
        raise BadInput(
            f"There is no reader {name!r}. Name claude, codex, offline, or PROVIDER:MODEL such as "
            "ollama:qwen3."
        )
    return Reader(name)


def chosen() -> Reader | None:
    """The reader that the environment names, or else the remembered one. None if neither is."""
    variables = os.environ.get("DECIDE_READER"), os.environ.get("DECIDE_READER_COMMAND")
    return named(*variables) or remembered()


def remembered() -> Reader | None:
    match home.read(_REMEMBERED):
        case {"command": str(command), "folder": str(folder)}:
            return Reader(command, folder)
        case {"reader": str(name)}:
            return named(name)
        case other if other:
            raise BadSettings(f"{home.folder() / _REMEMBERED} names no reader. Delete it.")
    return None


def remember(reader: Reader, agent_mark: str | None) -> str:
    """Makes it the reader from now on, unless an agent named it. Gives what to tell the user."""
    if agent_mark:
        return f"This is an agent's process ({agent_mark} is set), so its reader is not remembered."
    if reader.folder is None:
        home.write(_REMEMBERED, {"reader": reader.name})
    else:
        home.write(_REMEMBERED, {"command": reader.name, "folder": reader.folder})
    undo = "" if reader == OFFLINE else " To stop that, pass --reader offline."
    return f"From now on {reader.shown} reads your transcripts, the hooks' too.{undo}"
