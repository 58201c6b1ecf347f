"""What a running Claude Code says about its session, in a file named after its process ID."""

import json
import os
from pathlib import Path
from typing import Any


def current() -> dict[str, Any]:
    """The state of the session that started this process. Empty if there is none to be read.

    The file is not a documented interface, so nothing may depend on it alone.
    """
    if not os.environ.get("CLAUDECODE"):
        return {}
    # Hooks and commands are given the ID. An MCP server is not, and is a direct child.
    folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "sessions"
    for process in (os.getppid(), os.environ.get("CLAUDE_PID")):
        try:
            return dict(json.loads((folder / f"{process}.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            continue
    return {}
