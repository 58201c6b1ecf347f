"""How a settings file names the `decide` program, and its entry for the MCP server."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from decide.agents.setup.files import Json, drop_if_empty


def name() -> str:
    """The bare name suits a file that colleagues share, unless only an activated venv knows it."""
    own = str(Path(sys.executable).with_name("decide"))
    return own if shutil.which("decide") in (None, own) else "decide"


def mended(written: str) -> str:
    """The name to keep in place of one that is there. A relative path is the user's, and stays."""
    is_an_old_install = Path(written).is_absolute()
    is_not_found = written == "decide" and not shutil.which(written)
    return name() if is_an_old_install or is_not_found else written


def set_server(
    content: Json, table: str, ours: Json | None, new: Callable[[], Json] = dict
) -> None:
    """Adds the MCP server to a file's table of servers, or with None takes it out."""
    present = content.get(table, {}).get("decide")
    if present and Path(present.get("command", "")).name != "decide":
        if ours:
            raise ValueError("it has another MCP server named decide")
    elif ours and present:
        present.update({key: value for key, value in ours.items() if key not in present})
        present["command"] = mended(present["command"])
    elif ours:
        entry = new()
        entry.update({"command": name(), "args": ["mcp"], **ours})
        content.setdefault(table, {})
        content[table]["decide"] = entry
    elif present:
        del content[table]["decide"]
        drop_if_empty(content, table)
