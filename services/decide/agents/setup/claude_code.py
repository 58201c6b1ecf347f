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
ALL_PERMISSIONS = [each for ours in _PERMISSIONS.values() for each in ours]
_ACCEPTED_SERVERS = "enabledMcpjsonServers"
_STOP_HOOK_CAP = ("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "1000")
"""Otherwise Claude Code drops the ninth instruction in a row that leads to no tool call."""


def paths(user: bool) -> tuple[Path, Path]:
    """The file for hooks and the file for MCP servers: the `user`'s, or the project's."""
    if not user:
        return Path(".claude/settings.json"), Path(".mcp.json")
    chosen = os.environ.get("CLAUDE_CONFIG_DIR")
    settings = Path(chosen or Path.home() / ".claude") / "settings.json"
    return settings, Path(chosen or Path.home()) / ".claude.json"


def edits(
    settings: Path, servers: Path, wishes: Wishes | None, added_permissions: list[str]
) -> dict[Path, Edit]:
    """The edit for each file. `wishes=None` uninstalls, and removes the `added_permissions`."""
    server = {"env": {"CLAUDECODE": "1"}} if wishes else None
    return {
        settings: partial(_edit_settings, wishes, added_permissions),
        servers: partial(program.set_server, table="mcpServers", ours=server),
    }


def forget_the_server(content: Json) -> None:
    """Removes Claude Code's own note that the person has accepted our MCP server."""
    if "decide" in content.get(_ACCEPTED_SERVERS, []):
        content[_ACCEPTED_SERVERS].remove("decide")
        drop_if_empty(content, _ACCEPTED_SERVERS)


def _edit_settings(wishes: Wishes | None, added_permissions: list[str], content: Json) -> None:
    hook_entries.set_hooks(content, "claude-code", wishes)
    if wishes:
        _add_permissions(content)
    else:
        _remove_permissions(content, added_permissions)
    variable, value = _STOP_HOOK_CAP
    if "next" in hook_entries.opted_in(content):
        content.setdefault("env", {}).setdefault(variable, value)
    elif content.get("env", {}).get(variable) == value:
        del content["env"][variable]
        drop_if_empty(content, "env")


def _listed(content: Json, name: str) -> list[str]:
    listed: list[str] = content.get("permissions", {}).get(name, [])
    return listed


def missing_permissions(content: Json) -> list[str]:
    return [
        each
        for name, ours in _PERMISSIONS.items()
        for each in ours
        if each not in _listed(content, name)
    ]


def _add_permissions(content: Json) -> None:
    """Adds the permissions to ask and wait unprompted. None of them lets an agent answer."""
    for name, ours in _PERMISSIONS.items():
        listed = _listed(content, name)
        missing = [each for each in ours if each not in listed]
        content.setdefault("permissions", {})[name] = listed + missing


def _remove_permissions(content: Json, added: list[str]) -> None:
    for name, ours in _PERMISSIONS.items():
        listed = _listed(content, name)
        kept = [each for each in listed if not (each in ours and each in added)]
        if kept != listed:
            content["permissions"][name] = kept
            drop_if_empty(content["permissions"], name)
            drop_if_empty(content, "permissions")


def first_run(user: bool) -> str:
    if user:
        return "Restart Claude Code."
    return (
        "Restart Claude Code. At its first start it asks whether to use the MCP server `decide` "
        "from .mcp.json: say yes."
    )
