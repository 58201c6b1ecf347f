"""Reads the state file that Claude Code keeps for a session: ~/.claude/sessions/PID.json."""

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
    # An MCP server is a direct child of Claude Code. Hooks and commands get CLAUDE_PID instead.
    return of_process(os.getppid()) or of_process(os.environ.get("CLAUDE_PID", ""))


def of_process(pid: int | str) -> dict[str, Any]:
    folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "sessions"
    try:
        return dict(json.loads((folder / f"{pid}.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
