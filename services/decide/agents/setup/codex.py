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


def edits(user: bool, wishes: Wishes | None) -> dict[Path, Edit]:
    """The edit for each settings file: the `user`'s, or the project's. `wishes=None` uninstalls."""
    codex_home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    folder = codex_home if user else Path(".codex").absolute()
    # In a linked worktree, Codex ignores the hooks there and reads those of the main checkout.
    hooks = (codex_home if user else place.in_the_main_checkout() / ".codex") / "hooks.json"
    server = _SERVER if wishes else None
    return {
        hooks: partial(hook_entries.set_hooks, runtime="codex", wishes=wishes),
        # An inline table fits however the other servers are written.
        folder / "config.toml": partial(
            program.set_server, table="mcp_servers", ours=server, new=tomlkit.inline_table
        ),
    }


def first_run(user: bool) -> str:
    hooks = "Restart Codex. It runs a new or changed hook only once you trust it, and asks you to."
    return hooks if user else f"{hooks} It reads these files only in a project that you trust."
