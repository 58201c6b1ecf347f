"""Adds, updates and removes decide's hooks in the settings of Claude Code or Codex.

Both use the layout `{"hooks": {EVENT: [{"matcher": ..., "hooks": [HOOK]}]}}`. An object with a
matcher is called a group.
"""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from decide.agents.hooks import questions
from decide.agents.hooks.hook_run import Runtime
from decide.agents.setup import program
from decide.agents.setup.files import Json, drop_if_empty
from decide.domain import limits

_LONG_TIMEOUT = 600
_SHORT_TIMEOUT = 30
"""Seconds until the runtime kills a hook and carries on. So `decide hook` waits only 9 minutes."""
_EXIT_TIMEOUT = 3
"""The most that Codex allows a hook as it exits or is interrupted."""
_WAKERS = ("SessionStart --wake", "UserPromptSubmit --wake")
"""A second hook for these events. It waits in the background, to wake the agent when it is idle."""
_MESSAGE_PREFIX = "decide: "
# Matches `decide hook codex` or `'/my venv/decide' hook claude-code`. Group 1 is the program.
_OUR_COMMAND = re.compile(
    r"""((?:'[^']*decide'|"[^"]*decide"|[^\s'"]*\bdecide)) hook (?:claude-code|codex)\b"""
)
_FLAGS = {"PermissionRequest": "permissions", "PreCompact": "track", "Stop": "next"}
"""The events whose command carries the flag of an opt-in."""


class Wishes(NamedTuple):
    """What the person chose in `decide setup`: its optional flags, and the inbox URL to show."""

    opt_ins: Mapping[str, bool | None]
    """None leaves an opt-in as it is."""
    inbox: str | None


class _Entry(NamedTuple):
    timeout: int
    matcher: str | None = None
    waits_for: str | None = None


def _wanted_entries(runtime: Runtime, opted_in: set[str]) -> dict[str, _Entry]:
    """The hooks by their slots. A slot is an event's name, or one of `_WAKERS`."""
    open_now = (
        "an open question or the next instruction" if "next" in opted_in else "an open question"
    )
    entries = {
        "SessionStart": _Entry(_SHORT_TIMEOUT),
        "UserPromptSubmit": _Entry(_SHORT_TIMEOUT),
        "PostToolUse": _Entry(_SHORT_TIMEOUT),
        "Stop": _Entry(_LONG_TIMEOUT, waits_for=f"the agent may be waiting for you, on {open_now}"),
        "SessionEnd": _Entry(_EXIT_TIMEOUT),
    }
    if runtime == "claude-code":
        has_a_question = "Claude has a question for you"
        entries["PreToolUse"] = _Entry(_LONG_TIMEOUT, questions.TOOL, has_a_question)
        entries["PostToolUseFailure"] = _Entry(_SHORT_TIMEOUT)
        entries |= dict.fromkeys(_WAKERS, _Entry(limits.DAY))
    else:
        # For every tool, and not only for its questions: no other hook can stop a call of Codex's.
        entries["PreToolUse"] = _Entry(_LONG_TIMEOUT)
        entries["Interrupt"] = _Entry(_EXIT_TIMEOUT)
    if "permissions" in opted_in:
        entries["PermissionRequest"] = _Entry(
            _LONG_TIMEOUT, waits_for="a tool call needs your approval"
        )
    if "track" in opted_in:
        entries["PreCompact"] = _Entry(_LONG_TIMEOUT)
    return entries


def _slot(event: str, hook: Json) -> str:
    return f"{event} --wake" if "--wake" in hook["command"].split() else event


def _find_our_hooks(content: Json) -> Iterator[tuple[str, Json, Json]]:
    """Each of our hooks, with its event and its group."""
    for event, groups in list(content.get("hooks", {}).items()):
        for group in list(groups):
            for hook in list(group.get("hooks", [])):
                if _OUR_COMMAND.search(hook.get("command", "")):
                    yield event, group, hook


def has_ours(content: Json) -> bool:
    return any(_find_our_hooks(content))


def opted_in(content: Json) -> set[str]:
    """The optional flags (permissions, track, next) that the installed hooks have."""
    flagged = (
        (_FLAGS.get(event), hook["command"].split()) for event, _, hook in _find_our_hooks(content)
    )
    return {flag for flag, words in flagged if flag and f"--{flag}" in words}


def set_hooks(content: Json, runtime: Runtime, wishes: Wishes | None) -> None:
    """Brings our hooks up to date, or with no wishes takes them out. The user's edits stay."""
    chosen = opted_in(content)
    for flag, wished in (wishes.opt_ins if wishes else {}).items():
        if wished:
            chosen.add(flag)
        elif wished is not None:
            chosen.discard(flag)
    wanted = _wanted_entries(runtime, chosen) if wishes else {}
    present: dict[str, Json] = {}
    for event, group, hook in _find_our_hooks(content):
        slot = _slot(event, hook)
        present.setdefault(slot, hook)
        stays = (
            slot in wanted and present[slot] is hook and _has_usable_matcher(group, wanted[slot])
        )
        if not stays:
            _remove(content, event, group, hook)
    in_place = {_slot(event, hook) for event, _, hook in _find_our_hooks(content)}
    for slot, entry in wanted.items():
        event, *flags = slot.split()
        command = shlex.join([program.command_name(), "hook", runtime, *flags])
        new = {"type": "command", "command": command}
        hook = present.get(slot, new | {"asyncRewake": True} if slot in _WAKERS else new)
        hook["command"] = _update_command(hook["command"], _FLAGS.get(event), chosen)
        hook.setdefault("timeout", entry.timeout)
        if entry.waits_for and hook.get("statusMessage", _MESSAGE_PREFIX).startswith(
            _MESSAGE_PREFIX
        ):
            hook["statusMessage"] = _status_message(
                entry.waits_for, wishes.inbox if wishes else None
            )
        if slot not in in_place:
            matcher = {"matcher": entry.matcher} if entry.matcher else {}
            content.setdefault("hooks", {}).setdefault(event, []).append(
                {**matcher, "hooks": [hook]}
            )


def _has_usable_matcher(group: Json, entry: _Entry) -> bool:
    """Whether a group's matcher is the one that is wanted, or else one that the user wrote."""
    matcher = group.get("matcher")
    return matcher == entry.matcher or matcher not in (None, questions.TOOL)


def _remove(content: Json, event: str, group: Json, hook: Json) -> None:
    group["hooks"].remove(hook)
    if not group["hooks"]:
        content["hooks"][event].remove(group)
    drop_if_empty(content["hooks"], event)
    drop_if_empty(content, "hooks")


def _update_command(written: str, flag: str | None, chosen: set[str]) -> str:
    """Updates the program's path in a hook's command, and adds or removes the event's flag."""
    match = _OUR_COMMAND.search(written)
    assert match
    [old] = shlex.split(match[1])
    follows_a_launcher = old == "decide" and match.start() > 0  # As in `uv run decide`.
    new = old if follows_a_launcher else program.update_command_name(old)
    start = written[: match.start()] + (match[1] if new == old else shlex.quote(new))
    rest = written[match.end() :]
    if flag and (flag in chosen) != (f"--{flag}" in rest.split()):
        rest = f" --{flag}{rest}" if flag in chosen else rest.replace(f" --{flag}", "")
    return start + written[match.end(1) : match.end()] + rest


def _status_message(waits_for: str, inbox: str | None) -> str:
    """What the runtime shows beside its spinner while the hook runs."""
    where = f"at {inbox}" if inbox else "in the inbox (decide open)"
    return f"{_MESSAGE_PREFIX}{waits_for}. Answer {where}, or to be asked here run: decide away off"
