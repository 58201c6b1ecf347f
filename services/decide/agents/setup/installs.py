"""Runs a setup, and notes in the data folder what it wrote, so that `--undo` can find it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from decide.agents.hooks.hook_run import Runtime
from decide.agents.setup import claude_code, codex, files, hook_entries
from decide.agents.setup.files import Edit
from decide.agents.setup.hook_entries import Wishes
from decide.domain.errors import BadSettings
from decide.settings import home

_NOTES_FILE = "setup.json"


class Install(NamedTuple):
    """The two settings files that set up one agent, in one folder or for the user."""

    runtime: Runtime
    hooks: Path
    """Claude Code keeps its permissions in this file too."""
    servers: Path

    def has_our_hooks(self) -> bool:
        return files.query(self.hooks, hook_entries.has_ours)

    def edits(self, wishes: Wishes | None, added_permissions: list[str]) -> dict[Path, Edit]:
        """The edit for each file. `wishes=None` uninstalls, and removes the `added_permissions`."""
        if self.runtime == "codex":
            return codex.edits(self.hooks, self.servers, wishes)
        return claude_code.edits(self.hooks, self.servers, wishes, added_permissions)


def locate(runtime: Runtime, *, user: bool) -> Install:
    """Where the `user`'s settings are, or else this folder's. The files need not exist."""
    hooks, servers = (codex if runtime == "codex" else claude_code).paths(user)
    return Install(runtime, hooks.absolute(), servers.absolute())


@dataclass
class Notes:
    """What `decide setup` has done on this machine."""

    installed: set[Install]
    undone: set[Install]
    """Tells a repeated undo from an undo in a folder that never had a setup of its own."""
    added_permissions: dict[str, list[str]]
    """By settings file, the permissions that the user did not have before."""

    @classmethod
    def load(cls) -> Self:
        saved = home.read(_NOTES_FILE)
        try:
            return cls(
                _parse_installs(saved.get("installed", [])),
                _parse_installs(saved.get("undone", [])),
                dict(saved.get("added_permissions", {})),
            )
        except (TypeError, ValueError):
            path = home.folder() / _NOTES_FILE
            raise BadSettings(f"{path} does not list settings files. Delete it.") from None

    def save(self) -> None:
        content = {
            "installed": [list(map(str, each)) for each in sorted(self.installed)],
            "undone": [list(map(str, each)) for each in sorted(self.undone)],
            "added_permissions": self.added_permissions,
        }
        try:
            home.write(_NOTES_FILE, content)
        except OSError as error:
            raise BadSettings(
                f"The agent's settings are up to date, but {home.folder() / _NOTES_FILE} cannot be "
                f"written ({error}). `decide setup --undo` relies on it."
            ) from None

    def our_permissions(self, install: Install) -> list[str]:
        """The permissions that setup added. Beside hooks that were never noted, all of them."""
        if str(install.hooks) in self.added_permissions:
            return self.added_permissions[str(install.hooks)]
        has_them = install.runtime == "claude-code" and install.has_our_hooks()
        return claude_code.ALL_PERMISSIONS if has_them else []


def _parse_installs(rows: list[tuple[Runtime, str, str]]) -> set[Install]:
    return {Install(runtime, Path(hooks), Path(servers)) for runtime, hooks, servers in rows}


def set_up(runtime: Runtime, wishes: Wishes, *, user: bool) -> list[dict[str, str]]:
    """Adds decide to an agent's settings, and says what became of each file."""
    install = locate(runtime, user=user)
    notes = Notes.load()
    if runtime == "claude-code":
        missing = files.query(install.hooks, claude_code.missing_permissions)
        added = {*notes.our_permissions(install), *missing}
        notes.added_permissions[str(install.hooks)] = sorted(added)
    changes = files.apply(install.edits(wishes, []))
    notes.installed.add(install)
    if user:
        # The next undo in any folder is about this setup, and repeats no earlier undo.
        notes.undone = {each for each in notes.undone if each.runtime != runtime}
    notes.save()
    return changes
