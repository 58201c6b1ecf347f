"""Chooses the command by which an agent's settings run `decide`, and adds its MCP server."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from decide.agents.setup.files import Json, drop_if_empty


def command_name() -> str:
    """Returns "decide" if PATH finds it outside this venv, and otherwise its absolute path.

    The bare name is preferred, because colleagues may share the settings file.
    """
    own = str(Path(sys.executable).with_name("decide"))
    return own if shutil.which("decide") in (None, own) else "decide"


def update_command_name(written: str) -> str:
    """Replaces an absolute path, or a "decide" that is not on PATH. A relative path is kept."""
    is_an_old_install = Path(written).is_absolute()
    is_not_found = written == "decide" and not shutil.which(written)
    return command_name() if is_an_old_install or is_not_found else written


def set_server(
    content: Json, table: str, ours: Json | None, new: Callable[[], Json] = dict
) -> None:
    """Adds or updates the MCP server in `content[table]`. `ours=None` removes it.

    `ours` holds the entry's extra keys, and `new` creates an empty entry.
    """
    present = content.get(table, {}).get("decide")
    if present and Path(present.get("command", "")).name != "decide":
        if ours:
            raise ValueError("it has another MCP server named decide")
    elif ours and present:
        present.update({key: value for key, value in ours.items() if key not in present})
        present["command"] = update_command_name(present["command"])
    elif ours:
        entry = new()
        entry.update({"command": command_name(), "args": ["mcp"], **ours})
        content.setdefault(table, {})
        content[table]["decide"] = entry
    elif present:
        del content[table]["decide"]
        drop_if_empty(content, table)
