"""Chooses and remembers the reader: the model, command or offline rules that find decisions."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from decide.domain import times
from decide.domain.errors import BadInput, BadSettings
from decide.domain.masking import masked
from decide.domain.text import shorten
from decide.settings import home
from decide.tracking.model_reader import hosted, programs

_TIMEOUT = "3m"
_SAVED_READER_FILE = "reader.json"
_PROGRAMS = {"claude": programs.ask_claude, "codex": programs.ask_codex}
TITLES = {"claude": "Claude Code", "codex": "Codex"}


class Reader(NamedTuple):
    name: str
    """`offline`, `claude`, `codex`, PROVIDER:MODEL or a shell command."""
    folder: str | None = None
    """The working directory of a shell command. None for every other kind of reader."""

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
    match home.read(_SAVED_READER_FILE):
        case {"command": str(command), "folder": str(folder)}:
            return Reader(command, folder)
        case {"reader": str(name)}:
            return named(name)
        case other if other:
            raise BadSettings(f"{home.folder() / _SAVED_READER_FILE} names no reader. Delete it.")
    return None


def installed_program() -> str | None:
    """`claude` if it is on PATH, or else `codex` if that is."""
    return next(filter(shutil.which, _PROGRAMS), None)


def offer(program: str, confirm: Callable[[str], bool]) -> Reader:
    """Asks a person whether `claude` or `codex` may read. A no chooses the offline reader."""
    title = TITLES[program]
    question = (
        f"Offline, few decisions can be found for certain. {title}'s own model finds most.\n"
        "It would be sent the prose of each transcript that is tracked on this machine, with "
        f"credentials masked, under your sign-in.\nHave {title} read them?"
    )
    return Reader(program) if confirm(question) else OFFLINE


def remember(reader: Reader, agent_mark: str | None) -> str:
    """Saves the reader as the default, and returns a message for the user.

    `agent_mark` is the environment variable that shows an agent is running. Then nothing is saved.
    """
    if agent_mark:
        return f"This is an agent's process ({agent_mark} is set), so its reader is not remembered."
    if reader.folder is None:
        home.write(_SAVED_READER_FILE, {"reader": reader.name})
    else:
        home.write(_SAVED_READER_FILE, {"command": reader.name, "folder": reader.folder})
    undo = "" if reader == OFFLINE else " To stop that, pass --reader offline."
    return f"From now on {reader.shown} reads your transcripts, the hooks' too.{undo}"
