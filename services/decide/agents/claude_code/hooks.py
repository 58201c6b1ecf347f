"""Claude Code's hook events. A handler returns what to print, or nothing to stay out of the way."""

import contextlib
import os
import time

from decide.agents.claude_code import agenda, permissions, questions
from decide.agents.claude_code.session import Json, Session
from decide.client import Client
from decide.client.identity import Identity


def handle(event: Json, timeout: float, *, defer: bool, **opted_in: bool) -> Json | None:
    with contextlib.suppress(OSError):
        os.chdir(event.get("cwd") or ".")  # The project names an agent that has no address.
    client = Client(identity=Identity(runtime="claude-code", always_agent=True))
    session = Session(client, event, time.monotonic() + timeout)
    asks = event.get("tool_name") == "AskUserQuestion"
    match event["hook_event_name"]:
        case "PreToolUse" if asks and session.person_is_away():
            return questions.forward(session, defer)
        case "PostToolUse" if asks:
            questions.record(session)
        case "PermissionRequest" if opted_in["permissions"] and not asks:
            return permissions.forward(session) if session.person_is_away() else None
        case "PreCompact" if opted_in["track"]:
            agenda.save_conversation(session)
        case "Stop":
            return agenda.before_stopping(session)
        case "SessionStart":
            return agenda.briefing(session)
    return None
