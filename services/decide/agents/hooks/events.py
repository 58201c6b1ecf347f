"""Dispatches a hook event from Claude Code or Codex to its handler.

A handler returns the JSON to print, or None to let the runtime carry on as usual. The runtime
is Claude Code or Codex. A person is away while their Away switch in decide is on.
"""

import contextlib
import os
import time
from dataclasses import dataclass

from decide.agents.hooks import (
    agenda,
    call_notes,
    next_step,
    permissions,
    questions,
    steering,
    tracking,
    watcher,
)
from decide.agents.hooks.hook_run import HookRun, Json, Runtime, is_a_recent_claude_code
from decide.agents.hooks.session_files import SessionFiles
from decide.agents.hooks.waiting import PromptGone
from decide.client import Client, DecideError
from decide.client.identity import Identity


@dataclass(frozen=True)
class HookFlags:
    """The flags of `decide hook`."""

    defer: bool
    """If a forwarded question is not answered in time, defer its tool call and do not deny it."""
    permissions: bool
    """Forward permission prompts too."""
    track: bool
    """Save the conversation's decisions before it is compacted."""
    next_step: bool
    """When a turn ends while the person is away, ask them for the next instruction."""


def handle(runtime: Runtime, event: Json, timeout: float, flags: HookFlags) -> Json | None:
    """`timeout` is how many seconds the hook may wait for a person."""
    if os.environ.get("DECIDE_READING"):  # decide itself started this agent, to read a transcript.
        return None
    with contextlib.suppress(OSError):
        os.chdir(event.get("cwd") or ".")  # An agent's default name comes from its git project.
    client = Client(identity=Identity(runtime=runtime, always_agent=True))
    try:
        return _handle(HookRun(runtime, client, event, time.monotonic() + timeout), flags)
    except PromptGone:
        # The agent has exited, or the person is back at its own prompt. So there is nothing to say.
        return None


def wakes_the_agent(event: Json) -> bool:
    """Waits in the background, for `decide hook --wake`, until an idle agent has an instruction."""
    # `claude -p` would wait for this hook before it exits, and an older one before each turn.
    is_interactive = os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"
    if not (is_interactive and is_a_recent_claude_code()):
        return False
    return watcher.wait_for_a_wake_up(SessionFiles(str(event["session_id"])))


def _handle(hook: HookRun, flags: HookFlags) -> Json | None:
    is_question_tool = hook.event.get("tool_name") in (questions.TOOL, questions.CODEX_TOOL)
    match hook.event["hook_event_name"]:
        case "PreToolUse":
            steering.take(hook, only_a_stop=True)
            if stop := steering.pending_stop(hook):
                return steering.deny_the_call(hook, stop)
            if is_question_tool:
                return questions.forward(hook, flags.defer)
        case "PermissionRequest" if flags.permissions and not is_question_tool:
            return permissions.forward(hook)
        case "PostToolUse" | "PostToolUseFailure":
            return _handle_step(hook)
        case "PreCompact" if flags.track:
            tracking.start(hook)
        case "UserPromptSubmit" if not hook.is_subagent:
            return steering.start_turn(hook)
        case "Stop":
            return _add_tracking_note(_handle_stop(hook, flags))
        case "Interrupt":
            steering.end_turn(hook, tell_its_person=False)
        case "SessionStart":
            if hook.event.get("source") != "compact":  # That happens in the middle of a turn.
                steering.report(hook, "idle")
            return _add_tracking_note(agenda.build_briefing(hook))
        case "SessionEnd":
            steering.report(hook, "ended")
    return None


def _handle_step(hook: HookRun) -> Json | None:
    """After a tool call, gives the model its approver's remarks and any instructions."""
    if hook.event["tool_name"] == questions.TOOL:
        questions.record_answers(hook)
    steering.note_a_step(hook)
    remarks = permissions.after_the_call(hook)
    instructions = steering.take(hook)
    stop = steering.pending_stop(hook)
    context = "\n\n".join(filter(None, (remarks, instructions, stop)))
    output = hook.output(additionalContext=context) if context else {}
    if instructions:
        output["systemMessage"] = instructions
    if stop and hook.runtime == "claude-code":
        output |= {"continue": False, "stopReason": stop}
    return output or None


def _add_tracking_note(output: Json | None) -> Json | None:
    """Adds any message from the background transcript save. Only the person is shown it."""
    if not (note := tracking.take_note()):
        return output
    output = output or {}
    return output | {"systemMessage": f"{output.get('systemMessage', '')}\n{note}".strip()}


def _handle_stop(hook: HookRun, flags: HookFlags) -> Json | None:
    """Keeps the agent going while it has instructions or news. Otherwise its turn ends."""
    if instructions := steering.take(hook):
        return hook.go_on(instructions)
    if hook.files.stop.exists():
        steering.end_turn(hook, tell_its_person=False)
        return None
    try:
        return _wait_or_end_turn(hook, flags)
    except steering.Instructed:
        return _handle_stop(hook, flags)
    except DecideError:
        steering.end_turn(hook, tell_its_person=True)
        raise


def _wait_or_end_turn(hook: HookRun, flags: HookFlags) -> Json | None:
    # What approvers wrote with their approvals, where no hook has given it to the model yet.
    if remarks := call_notes.take_all(hook):
        return hook.go_on("\n".join(remarks))
    news, still_open = agenda.wait_for_news(hook)
    if news:
        return hook.go_on("\n".join(["News from decide:", *news]))
    if still_open:
        steering.end_turn(hook, tell_its_person=False)
        return {"systemMessage": f"No answer yet: {', '.join(still_open)}"}
    if next_step.awaits_a_subagent(hook):
        return None  # It is still working, and gets another turn when the subagent has finished.
    if flags.next_step and hook.person_is_away() and (output := next_step.ask(hook)):
        return output
    steering.end_turn(hook, tell_its_person=not flags.next_step)
    return None
