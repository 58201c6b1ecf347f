"""Merges decide into Claude Code's settings files, and takes it out again."""

import copy
import json
import os
import re
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

from decide.domain.errors import BadSettings
from decide.settings import home, text_files

_OURS = re.compile(r"\bdecide'? hook claude-code\b")
_QUESTION_TOOL = "AskUserQuestion"
_PATIENT, _QUICK = 600, 30
"""Claude Code's timeouts. A hook that times out fails open, so ours gives up a minute earlier."""

Json = dict[str, Any]


def apply(user: bool, undo: bool, opted_in: list[str]) -> list[dict[str, str]]:
    """Edits the project's or the user's files, and says what became of each."""
    if user:
        chosen = os.environ.get("CLAUDE_CONFIG_DIR")
        settings = Path(chosen or Path.home() / ".claude") / "settings.json"
        servers = Path(chosen or Path.home()) / ".claude.json"
    else:
        settings, servers = Path(".claude/settings.json").absolute(), Path(".mcp.json").absolute()
    # The bare name suits a file that colleagues share, unless only an activated venv knows it.
    own = str(Path(sys.executable).with_name("decide"))
    program = own if shutil.which("decide") in (None, own) else "decide"
    hooks = {} if undo else _hooks(program, opted_in)
    server = None if undo else {"command": program, "args": ["mcp"], "env": {"CLAUDECODE": "1"}}
    # Both are worked out before either is written, so that a broken file changes nothing.
    edits = []
    merges = {settings: partial(_with_hooks, hooks), servers: partial(_with_server, server)}
    for path, merge in merges.items():
        try:
            text = text_files.as_text(path.read_bytes(), str(path)) if path.exists() else ""
            before = json.loads(text.strip() or "{}")
            edits.append((path, text, before, merge(copy.deepcopy(before))))
        except (ValueError, TypeError, AttributeError, OSError) as error:
            raise BadSettings(f"{path} cannot be merged ({error}). Nothing was changed.") from None
    return [{"file": str(edit[0]), "result": _save(*edit)} for edit in edits]


def _hooks(program: str, opted_in: list[str]) -> Json:
    def entry(timeout: int, flag: str = "", **matcher: str) -> Json:
        command = f"{shlex.quote(program)} hook claude-code {flag}".strip()
        return {**matcher, "hooks": [{"type": "command", "command": command, "timeout": timeout}]}

    hooks = {
        "PreToolUse": entry(_PATIENT, matcher=_QUESTION_TOOL),
        "PostToolUse": entry(_QUICK, matcher=_QUESTION_TOOL),
        "Stop": entry(_PATIENT),
        "SessionStart": entry(_QUICK),
    }
    if "permissions" in opted_in:
        hooks["PermissionRequest"] = entry(_PATIENT, "--permissions")
    if "track" in opted_in:
        hooks["PreCompact"] = entry(_PATIENT, "--track")
    return hooks


def _with_hooks(ours: Json, settings: Json) -> Json:
    events, emptied = settings.get("hooks", {}), False
    for event, groups in list(events.items()):
        for group in list(groups):
            kept = [e for e in group.get("hooks", []) if not _OURS.search(e.get("command", ""))]
            if kept == group.get("hooks", []) or group == ours.get(event):
                continue
            group["hooks"] = kept
            if not kept:
                groups.remove(group)
            if not groups:
                del events[event]
                emptied = True
    for event, group in ours.items():
        if group not in events.setdefault(event, []):
            events[event].append(group)
    if events:
        settings["hooks"] = events
    elif emptied:
        del settings["hooks"]
    return settings


def _with_server(ours: Json | None, settings: Json) -> Json:
    servers = settings.get("mcpServers", {})
    present = servers.get("decide")
    if present and Path(present.get("command", "")).name != "decide":
        if ours:
            raise ValueError("it has another MCP server named decide")
    elif ours:
        settings["mcpServers"] = servers | {"decide": ours | (present or {})}
    elif present:
        del servers["decide"]
        if not servers:
            del settings["mcpServers"]
    return settings


def _save(path: Path, text: str, before: Json, after: Json) -> str:
    if after == before:
        return "unchanged"
    if not after and not path.is_symlink():
        path.unlink()
        return "removed"
    indent = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    mode = path.stat().st_mode if path.exists() else 0o644
    home.write_privately(
        path.resolve(), json.dumps(after, indent=indent, ensure_ascii=False) + "\n"
    )
    path.chmod(mode)
    return "updated" if text else "created"
