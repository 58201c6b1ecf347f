"""Keeps an agent in touch with its questions when it stops, starts or is compacted."""

import time
from pathlib import Path

from decide.agents.claude_code.session import (
    PERMISSION_LABEL,
    SESSION_LABEL,
    Json,
    Session,
    summary,
)
from decide.client import Decision, Unreachable, place
from decide.client.operations import save_tracked, unanswered

_CONTEXT_CHARS = 10_000
_LOOK_EVERY = 1.0


def _agenda(session: Session) -> tuple[list[Decision], list[Decision], list[str]]:
    """The agent's open questions, its settled ones, and the IDs of those that it has not read."""
    found = session.look_up("/v1/agenda")
    waiting, settled = (
        [Decision.from_json(each) for each in found[part] if PERMISSION_LABEL not in each["labels"]]
        for part in ("open", "settled")
    )
    return waiting, settled, found["unread"]


def _of_this_session(session: Session, record: Decision) -> bool:
    sessions = [label for label in record.labels if label.startswith(SESSION_LABEL)]
    return not sessions or session.label in sessions


def before_stopping(session: Session) -> Json | None:
    """Keeps the agent from stopping while it has news, or awaits a person who is away."""
    away = session.person_is_away()
    while True:
        try:
            waiting, settled, unread = _agenda(session)
            news = [e for e in settled if e.id in unread and _of_this_session(session, e)]
            news += [e for e in waiting if unanswered(e) and _of_this_session(session, e)]
            # Fetching each marks it as read, so the next stop does not bring it up again.
            if lines := [summary(session.client.get(each.id)) for each in news]:
                return {"decision": "block", "reason": "\n".join(["News from decide:", *lines])}
            mine = [each.id for each in waiting if _of_this_session(session, each)]
            if not (mine and away and session.time_left):
                return {"systemMessage": f"No answer yet: {', '.join(mine)}"} if mine else None
            away = session.person_is_away()
        except Unreachable:
            if not session.time_left:
                raise
        time.sleep(min(_LOOK_EVERY, session.time_left))


def save_conversation(session: Session) -> None:
    from decide.tracking import track

    path = Path(session.event["transcript_path"]).expanduser()
    session.client.run(save_tracked(track(path), path.name, place.here().get("project")))


def briefing(session: Session) -> Json | None:
    """Tells a new or compacted session of its open questions and of the answers that stand."""
    waiting, settled, _ = _agenda(session)
    current = [e for e in settled if e.status == "resolved" and e.kind != "informational"]
    lines = []
    if waiting:
        lines.append("Your open questions. Do not ask them again; `decide wait ID` waits:")
        lines += [f"- {summary(each)}" for each in waiting]
    if current:
        lines.append("Decisions that stand, newest first. `decide show ID` has more:")
        lines += [f"- {summary(each)}" for each in current]
    text, more = "\n".join(lines), "\n… and more: decide list --all"
    if len(text) > _CONTEXT_CHARS:
        text = text[: text.rindex("\n", 0, _CONTEXT_CHARS - len(more))] + more
    return session.output(additionalContext=text) if text else None
