"""What `decide setup codex` puts in Codex's settings."""

import os
from functools import partial
from pathlib import Path

import tomlkit

from decide.agents.setup import hook_entries, program
from decide.agents.setup.files import Edit
from decide.agents.setup.hook_entries import Wishes
from decide.client import place

_SERVER = {
    # Without `required`, `codex exec` may start its turn before the server's tools are there.
    "required": True,
    # Codex gives a server only the variables that are named.
    "env_vars": [
        "DECIDE_HOME",
        "DECIDE_URL",
        "DECIDE_TOKEN",
        "DECIDE_ACTOR",
        "BD_ACTOR",
        "XDG_DATA_HOME",
    ],
    "env": {"CODEX_MCP": "1"},
}


def paths(user: bool) -> tuple[Path, Path]:
    """The file for hooks and the file for MCP servers: the `user`'s, or the project's."""
    if user:
        codex_home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
        return codex_home / "hooks.json", codex_home / "config.toml"
    # In a linked worktree, Codex ignores the hooks there and reads those of the main checkout.
    return place.in_the_main_checkout() / ".codex/hooks.json", Path(".codex/config.toml")


def edits(hooks: Path, servers: Path, wishes: Wishes | None) -> dict[Path, Edit]:
    """The edit for each settings file. `wishes=None` uninstalls."""
    server = _SERVER if wishes else None
    return {
        hooks: partial(hook_entries.set_hooks, runtime="codex", wishes=wishes),
        # An inline table fits however the other servers are written.
        servers: partial(
            program.set_server, table="mcp_servers", ours=server, new=tomlkit.inline_table
        ),
    }


def first_run(user: bool) -> str:
    hooks = "Restart Codex. It runs a new or changed hook only once you trust it, and asks you to."
    return hooks if user else f"{hooks} It reads these files only in a project that you trust."
