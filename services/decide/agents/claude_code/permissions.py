"""A permission prompt as a destructive question, which only a signed-in person answers."""

import contextlib
import json
import re
import secrets

from decide.agents.claude_code.session import PERMISSION_LABEL, Json, Session, sendable, summary
from decide.client import DecideError
from decide.domain.masking import masked
from decide.domain.text import shorten


def _fenced(text: str) -> str:
    fence = "`" * max((len(run) + 1 for run in re.findall("```+", text)), default=3)
    return f"{fence}\n{text}\n{fence}"


def forward(session: Session) -> Json:
    """Asks a person whether to allow the tool call, and denies it unless they say yes in time.

    A call that is too large to be shown whole is refused by the service, which leaves it to Claude
    Code's own prompt.
    """
    event = sendable(session.event)
    tool, given = event["tool_name"], dict(event["tool_input"])
    command = given.pop("command") if isinstance(given.get("command"), str) else ""
    parts = [command, json.dumps(given, indent=2, ensure_ascii=False) if given else ""]
    parts.append(f"in {event.get('cwd', '.')}")
    # Masked first, since a credential that is cut short is no longer recognised.
    about = shorten(masked(command or str(given.get("file_path") or given.get("url") or "")), 200)
    asked = session.client.request(
        f"Allow {tool}: {about}?" if about else f"Allow {tool}?",
        ["Allow: This once", "Deny"],
        context="\n\n".join(_fenced(each) for each in filter(None, parts)),
        key=secrets.token_hex(12),  # One yes allows one call, however many like it are waiting.
        kind="destructive",
        approve=1,
        labels=[session.label, PERMISSION_LABEL],
    )
    record = session.outcome(asked)
    if record.status == "resolved" and record.approved and record.authority == "person":
        return session.output(decision={"behavior": "allow"})
    if record.status == "pending":
        # A later yes would allow nothing, so nobody should be left to give one.
        with contextlib.suppress(DecideError):
            session.client.cancel(record.id, "It got no yes in time, so it was denied.")
    return session.output(decision={"behavior": "deny", "message": f"Denied. {summary(record)}"})
