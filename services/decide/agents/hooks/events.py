"""The hook events. A handler returns what to print, or nothing to stay out of the way."""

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
class Choices:
    """The flags of `decide hook`."""

    defer: bool
    permissions: bool
    track: bool
    next_step: bool


def handle(runtime: Runtime, event: Json, timeout: float, chosen: Choices) -> Json | None:
    if os.environ.get("DECIDE_READING"):  # This agent is only reading a transcript for us.
        return None
    with contextlib.suppress(OSError):
        os.chdir(event.get("cwd") or ".")  # The project names an agent that has no address.
    client = Client(identity=Identity(runtime=runtime, always_agent=True))
    try:
        return _handle(Session(runtime, client, event, time.monotonic() + timeout), chosen)
    except PromptGone:
        return None


def _handle(session: Session, chosen: Choices) -> Json | None:
    asks = session.event.get("tool_name") == questions.TOOL
    match session.event["hook_event_name"]:
        case "PreToolUse" if asks and session.person_is_away():
            return questions.forward(session, chosen.defer)
        case "PostToolUse" if asks:
            questions.record(session)
        case "PermissionRequest" if chosen.permissions and not asks and session.person_is_away():
            return permissions.forward(session)
        case "PostToolUse" | "PostToolUseFailure":
            return permissions.after_the_call(session)
        case "PreCompact" if chosen.track:
            tracking.start(session)
        case "Stop":
            return _with_any_note(_before_stopping(session, chosen))
        case "SessionStart":
            return _with_any_note(agenda.briefing(session))
    return None


def _with_any_note(output: Json | None) -> Json | None:
    """Adds what tracking has to tell the person. The model is not shown it."""
    if not (note := tracking.take_note()):
        return output
    output = output or {}
    return output | {"systemMessage": f"{output.get('systemMessage', '')}\n{note}".strip()}


def _before_stopping(session: Session, chosen: Choices) -> Json | None:
    """Keeps the agent going while it has news, or awaits a person who is away."""
    if remarks := call_notes.take_all(session):
        return session.go_on("\n".join(remarks))
    news, still_open = agenda.news(session)
    if news:
        return session.go_on("\n".join(["News from decide:", *news]))
    if still_open:
        return {"systemMessage": f"No answer yet: {', '.join(still_open)}"}
    if chosen.next_step and not next_step.awaits_a_subagent(session) and session.person_is_away():
        return next_step.ask(session)
    return None
