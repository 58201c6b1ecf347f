"""Dispatches a hook event from Claude Code or Codex to its handler.

A handler returns the JSON to print, or None to let the runtime carry on as usual. The runtime
is Claude Code or Codex. A person is away while their Away switch in decide is on.
"""

import contextlib
import os
import time
from dataclasses import dataclass

from decide.agents.hooks import agenda, call_notes, next_step, permissions, questions, tracking
from decide.agents.hooks.session import Json, Runtime, Session
from decide.agents.hooks.waiting import PromptGone
from decide.client import Client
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
        return _handle(Session(runtime, client, event, time.monotonic() + timeout), flags)
    except PromptGone:
        # The agent has exited, or the person is back at its own prompt. So there is nothing to say.
        return None


def _handle(session: Session, flags: HookFlags) -> Json | None:
    is_question_tool = session.event.get("tool_name") == questions.TOOL
    match session.event["hook_event_name"]:
        case "PreToolUse" if is_question_tool and session.person_is_away():
            return questions.forward(session, flags.defer)
        case "PostToolUse" if is_question_tool:
            questions.record_answers(session)
        case "PermissionRequest" if flags.permissions and not is_question_tool:
            return permissions.forward(session)
        case "PostToolUse" | "PostToolUseFailure":
            return permissions.after_the_call(session)
        case "PreCompact" if flags.track:
            tracking.start(session)
        case "Stop":
            return _add_tracking_note(_handle_stop(session, flags))
        case "SessionStart":
            return _add_tracking_note(agenda.build_briefing(session))
    return None


def _add_tracking_note(output: Json | None) -> Json | None:
    """Adds any message from the background transcript save. Only the person is shown it."""
    if not (note := tracking.take_note()):
        return output
    output = output or {}
    return output | {"systemMessage": f"{output.get('systemMessage', '')}\n{note}".strip()}


def _handle_stop(session: Session, flags: HookFlags) -> Json | None:
    """Keeps the agent going while it has news, or awaits a person who is away."""
    # What approvers wrote with their approvals, where no hook has given it to the model yet.
    if remarks := call_notes.take_all(session):
        return session.go_on("\n".join(remarks))
    news, still_open = agenda.wait_for_news(session)
    if news:
        return session.go_on("\n".join(["News from decide:", *news]))
    if still_open:
        return {"systemMessage": f"No answer yet: {', '.join(still_open)}"}
    if flags.next_step and not next_step.awaits_a_subagent(session) and session.person_is_away():
        return next_step.ask(session)
    return None
