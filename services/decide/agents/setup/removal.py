"""`decide setup --undo`: takes decide out of the agents' settings."""

import contextlib
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from decide.agents.hooks.hook_run import Runtime
from decide.agents.setup import claude_code, files
from decide.agents.setup.installs import Install, Notes, locate
from decide.domain.errors import DecideError

_RUNTIMES: tuple[Runtime, ...] = get_args(Runtime)


@dataclass
class Outcome:
    changes: list[dict[str, str]] = field(default_factory=list)
    """What became of each file."""
    lines: list[str] = field(default_factory=list)
    """The same for a person to read."""
    errors: list[str] = field(default_factory=list)
    """Why each file that failed could not be cleaned."""


def undo(runtime: Runtime | None, *, user: bool) -> Outcome:
    """Undoes the `user`'s setup, or else this folder's, or with no `runtime` every known one."""
    notes = Notes.load()
    if user:
        runtimes = (runtime,) if runtime else _RUNTIMES
        return _clean([locate(each, user=True) for each in runtimes], notes, "your user settings")
    if runtime:
        return _undo_here(runtime, notes)
    return _undo_everywhere(notes)


def _undo_everywhere(notes: Notes) -> Outcome:
    """Cleans what is noted, and where an earlier release may have written without noting it."""
    noted = sorted(notes.installed)
    usual = [locate(runtime, user=user) for user in (True, False) for runtime in _RUNTIMES]
    # In a linked worktree, `locate` points at the main checkout's hooks, and not at these.
    codex_folder = Path(".codex").absolute()
    usual.append(Install("codex", codex_folder / "hooks.json", codex_folder / "config.toml"))
    where = "your user settings, this folder, or any project that setup has noted"
    outcome = _clean([*noted, *usual], notes, where)
    # A deleted project cannot be told from one that was moved, hooks and all.
    for folder in sorted({each.hooks.parent for each in noted if each not in notes.installed}):
        if not folder.exists():
            outcome.lines.append(f"{folder} is gone. If it was moved, run this there too.")
    return outcome


def _undo_here(runtime: Runtime, notes: Notes) -> Outcome:
    """Cleans this folder, and the user's settings if the folder never had a setup of its own."""
    here = locate(runtime, user=False)
    user_wide = locate(runtime, user=True)
    if here.hooks.resolve() == user_wide.hooks.resolve():  # As in the home folder.
        return _clean([user_wide, here], notes, "your user settings")
    was_noted = any(each.hooks == here.hooks for each in notes.installed | notes.undone)
    if was_noted or here.has_our_hooks():
        outcome = _clean([here], notes, "this folder")
        with contextlib.suppress(DecideError):
            if user_wide.has_our_hooks():
                command = f"decide setup {runtime} --user --undo"
                outcome.lines.append(f"The setup for all projects stays. To remove it: {command}")
        return outcome
    if not user_wide.has_our_hooks():
        return _clean([here], notes, "this folder, and no hooks in your user settings")
    outcome = _clean([here, user_wide], notes, "your user settings")
    reason = "This folder has none of decide's hooks, so this undoes the setup for all projects."
    outcome.lines.insert(0, reason)
    return outcome


def _clean(installs: list[Install], notes: Notes, where: str) -> Outcome:
    """Cleans each file by itself. One that fails stays in the notes, for the next try."""
    outcome = Outcome()
    notes_before = deepcopy(notes)
    for install in dict.fromkeys(installs):
        hooks = "hooks" if install.runtime == "codex" else "hooks and permissions"
        steps = (
            (install.hooks, hooks, _remove_hooks),
            (install.servers, "MCP server", _remove_server),
        )
        errors_before = len(outcome.errors)
        for path, what, remove in steps:
            try:
                result = remove(install, notes)
            except (DecideError, OSError) as error:
                result = "failed"
                is_explained = isinstance(error, DecideError)
                outcome.errors.append(str(error) if is_explained else f"{path}: {error}")
            outcome.changes.append({"file": str(path), "result": result})
            if result in ("updated", "removed"):
                outcome.lines.append(f"✓ {path}: removed decide's {what}")
        if len(outcome.errors) == errors_before:
            notes.installed.discard(install)
    if notes != notes_before:
        notes.save()
    if not (outcome.lines or outcome.errors):
        outcome.lines.append(f"Nothing to remove: found nothing of decide's in {where}.")
    return outcome


def _remove_hooks(install: Install, notes: Notes) -> str:
    if install not in notes.installed and not install.has_our_hooks():
        return "unchanged"  # Setup did not write this file, so all that it holds is the user's.
    edit = install.edits(None, notes.our_permissions(install))[install.hooks]
    [change] = files.apply({install.hooks: edit})
    notes.added_permissions.pop(str(install.hooks), None)
    notes.undone.add(install)
    return change["result"]


def _remove_server(install: Install, _notes: Notes) -> str:
    [change] = files.apply({install.servers: install.edits(None, [])[install.servers]})
    if install.runtime == "claude-code" and change["result"] != "unchanged":
        local = install.hooks.with_name("settings.local.json")
        with contextlib.suppress(DecideError):  # What it may leave there does nothing.
            files.apply({local: claude_code.forget_the_server})
    return change["result"]
