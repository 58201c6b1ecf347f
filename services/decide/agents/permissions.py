"""A permission prompt as a destructive question, which only a signed-in person answers."""

import contextlib
import json
import re
import secrets

from decide.agents.session import Json, Session, summary
from decide.client import DecideError
from decide.domain.text import shorten


def _fenced(text: str) -> str:
    fence = "`" * max((len(run) + 1 for run in re.findall("```+", text)), default=3)
    return f"{fence}\n{text}\n{fence}"


def forward(session: Session) -> Json:
    """Input past the limit on context is refused whole, and the built-in prompt shows it."""
    tool, given = session.event["tool_name"], dict(session.event["tool_input"])
    command = given.pop("command") if isinstance(given.get("command"), str) else ""
    parts = [command, json.dumps(given, indent=2, ensure_ascii=False) if given else ""]
    parts.append(f"in {session.event.get('cwd', '.')}")
    about = shorten(command or str(given.get("file_path") or given.get("url") or ""), 200)
    asked = session.client.request(
        f"Allow {tool}{': ' * bool(about)}{about}?",
        ["Allow: This once", "Deny"],
        context="\n\n".join(_fenced(each) for each in filter(None, parts)),
        key=secrets.token_hex(12),  # One yes allows one call, however many like it are waiting.
        kind="destructive",
        labels=[session.label, "permission"],
    )
    record = session.outcome(asked)
    if record.chosen == [1] and record.authority == "person":
        return session.output(decision={"behavior": "allow"})
    if record.status == "pending":
        # A later yes would allow nothing, so nobody should be left to give one.
        with contextlib.suppress(DecideError):
            session.client.cancel(record.id, "It got no yes in time, so it was denied.")
    return session.output(decision={"behavior": "deny", "message": f"Denied. {summary(record)}"})
