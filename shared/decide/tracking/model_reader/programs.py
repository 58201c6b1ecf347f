"""Sends a prompt to a local program and returns its reply.

The program is Claude Code, Codex or a shell command of the user's. Claude Code and Codex run with
their tools, hooks and plugins disabled, so that text in a transcript cannot make them act.
"""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from decide.tracking.model_reader import running

_SYSTEM_PROMPT = "You read a conversation and reply with JSON. You have no tools."

_CLAUDE = (
    *("claude", "--print", "--output-format=json", "--no-session-persistence"),
    "--safe-mode",  # No hooks, plugins, skills or CLAUDE.md. The person stays signed in.
    *("--tools=", "--strict-mcp-config", "--disable-slash-commands"),
    f"--system-prompt={_SYSTEM_PROMPT}",
)

_CODEX = ("codex", "exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only")
_CODEX_FEATURES_OFF = (
    *("hooks", "plugins", "apps", "memories", "goals", "tool_suggest", "shell_snapshot"),
    *("shell_tool", "unified_exec", "code_mode", "code_mode_host", "view_image", "sleep_tool"),
    *("multi_agent", "multi_agent_v2", "browser_use", "computer_use", "image_generation"),
    "unbounded_connection_retries",
)
_CODEX_SETTINGS = (
    *(f"features.{each}=false" for each in _CODEX_FEATURES_OFF),
    *('approval_policy="never"', 'web_search="disabled"', "notify=[]", "agents.enabled=false"),
    *("tools.experimental_request_user_input.enabled=false", "skills.include_instructions=false"),
)
_NO_FILES = {"CODEX_EXEC_SERVER_URL": "none"}
"""No setting removes Codex's tool for editing files. This leaves it no files to work on."""


def ask_command(command: str, cwd: Path, prompt: str, timeout: float) -> str:
    result = running.run(["sh", "-c", command], prompt, timeout, cwd if cwd.is_dir() else None)
    if result.code:
        raise result.failure()
    return result.output


def ask_claude(prompt: str, timeout: float) -> str:
    result = running.run(_CLAUDE, prompt, timeout)
    for event in _parse_events(result.output):
        match event:
            case {"type": "result", "is_error": False, "result": str(reply)} if not result.code:
                return reply
            case {"type": "result", "result": str(problem)}:
                raise running.reported_error(problem)
    raise result.failure()


def ask_codex(prompt: str, timeout: float) -> str:
    settings = [f"--config={each}" for each in _CODEX_SETTINGS]
    settings.append(f"--config=mcp_servers={_disable_mcp_servers(settings, timeout)}")
    result = running.run([*_CODEX, *settings, "-"], prompt, timeout, variables=_NO_FILES)
    reply = ""
    for event in _parse_events(result.output):
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                reply = text
            case {"type": "turn.failed", "error": {"message": str(problem)}}:
                raise running.reported_error(problem)
    if result.code:
        raise result.failure()
    return reply


def _disable_mcp_servers(settings: list[str], timeout: float) -> str:
    """Returns a TOML table that disables each MCP server by name. Codex has no global switch."""
    listed = running.run(["codex", "mcp", "list", "--json", *settings], "", timeout)
    try:
        names = [json.dumps(each["name"], ensure_ascii=False) for each in json.loads(listed.output)]
    except (ValueError, LookupError, TypeError):
        raise listed.failure() from None
    return "{" + ",".join(f"{name}={{enabled=false}}" for name in names) + "}"


def _parse_events(output: str) -> Iterator[Any]:
    for line in output.split("\n"):
        with contextlib.suppress(ValueError):
            value = json.loads(line)
            # With `verbose` in its settings, Claude Code prints a list of all its events.
            yield from value if isinstance(value, list) else [value]
