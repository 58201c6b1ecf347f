"""What `decide setup claude-code` puts in Claude Code's settings."""

import os
from functools import partial
from pathlib import Path

from decide.agents.setup import hook_entries, program
from decide.agents.setup.files import Edit, Json, drop_if_empty
from decide.agents.setup.hook_entries import Wishes

_TOOLS = (
    *("request_decision", "await_decision", "comment_on_decision"),
    *("list_decisions", "record_decision"),
)
_COMMANDS = ("request", "wait", "comment", "cancel", "show", "list")
_PERMISSIONS = {
    "allow": [
        *(f"mcp__decide__{each}" for each in _TOOLS),
        *(f"Bash(decide {each}:*)" for each in _COMMANDS),
    ],
    # These flags would send a file that the agent may not be allowed to read.
    "ask": [
        f"Bash(decide request *{each}*)"
        for each in ("--attach", "--context-file", "--args*@", "--schema*@", "--metadata*@")
    ],
}
_STOP_HOOK_CAP = ("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "1000")
"""Otherwise Claude Code drops the ninth instruction in a row that leads to no tool call."""


def edits(user: bool, wishes: Wishes | None) -> dict[Path, Edit]:
    """The edit for each settings file: the `user`'s, or the project's. `wishes=None` uninstalls."""
    if user:
        chosen = os.environ.get("CLAUDE_CONFIG_DIR")
        settings = Path(chosen or Path.home() / ".claude") / "settings.json"
        servers = Path(chosen or Path.home()) / ".claude.json"
    else:
        settings = Path(".claude/settings.json").absolute()
        servers = Path(".mcp.json").absolute()
    server = {"env": {"CLAUDECODE": "1"}} if wishes else None
    return {
        settings: partial(_edit_settings, wishes),
        servers: partial(program.set_server, table="mcpServers", ours=server),
    }


def _edit_settings(wishes: Wishes | None, content: Json) -> None:
    hook_entries.set_hooks(content, "claude-code", wishes)
    _set_permissions(content, wanted=wishes is not None)
    variable, value = _STOP_HOOK_CAP
    if "next" in hook_entries.opted_in(content):
        content.setdefault("env", {}).setdefault(variable, value)
    elif content.get("env", {}).get(variable) == value:
        del content["env"][variable]
        drop_if_empty(content, "env")


def _set_permissions(content: Json, *, wanted: bool) -> None:
    """Adds or removes the permissions to ask and wait unprompted. None lets an agent answer."""
    for name, ours in _PERMISSIONS.items():
        listed = content.get("permissions", {}).get(name, [])
        if wanted:
            missing = [each for each in ours if each not in listed]
            content.setdefault("permissions", {})[name] = listed + missing
        elif set(ours) & set(listed):
            content["permissions"][name] = [each for each in listed if each not in ours]
            drop_if_empty(content["permissions"], name)
            drop_if_empty(content, "permissions")


def first_run(user: bool) -> str:
    if user:
        return "Restart Claude Code."
    return (
        "Restart Claude Code. At its first start it asks whether to use the MCP server `decide` "
        "from .mcp.json: say yes."
    )
