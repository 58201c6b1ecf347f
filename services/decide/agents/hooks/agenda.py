"""Keeps an agent in touch with its questions when it stops, starts or is compacted."""

import time
from pathlib import Path
from urllib.parse import urlencode

from decide.agents.hooks import waiting
from decide.agents.hooks.session import Json, Session, summary
from decide.client import Decision, Unreachable
from decide.client.operations import unanswered
from decide.domain.errors import ArchiveDown

_CONTEXT_CHARS = 10_000


def _agenda(session: Session) -> tuple[list[Decision], list[Decision], list[str]]:
    """The agent's open questions, its settled ones, and the IDs of those that it has not read."""
    agenda = session.look_up("/v1/agenda")
    pending, settled = ([*map(Decision.from_json, agenda[part])] for part in ("open", "settled"))
    # A question that lives only while something waits for it is that waiter's to deliver.
    lasting = [each for each in pending if not (each.while_waiting or each.routine)]
    return lasting, settled, agenda["unread"]


def news(session: Session) -> tuple[list[str], list[str]]:
    """Lines on what the agent has not read, and the IDs of its open questions.

    While its person is away, this waits for there to be something to read.
    """
    away = session.person_is_away()
    mine = list[Decision]()
    while True:
        try:
            pending, settled, unread = _agenda(session)
            mine = [each for each in pending if each.session in (None, session.id)]
            endings = [e for e in settled if e.id in unread and e.session in (None, session.id)]
            endings += filter(unanswered, mine)
            # Fetching each marks it as read, so the next stop does not bring it up again.
            lines = [summary(session.client.get(each.id)) for each in endings]
            if lines or not (mine and away and session.time_left):
                return lines, [each.id for each in mine]
            away = session.person_is_away()
        except Unreachable:
            if not (mine and away and session.time_left):
                raise
        waiting.must_have_a_listener()
        time.sleep(min(waiting.LOOK_EVERY, session.time_left))


def _tracked_in_the_project(session: Session) -> list[Decision]:
    """The project's tracked decisions that a person has kept, or that are from this transcript."""
    if not (project := session.place.get("project")):
        return []
    query = urlencode({"status": "resolved", "label": "decision:tracked", "project": project})
    try:
        tracked_lines = map(
            Decision.from_json, session.look_up(f"/v1/decisions?{query}&limit=200")["items"]
        )
    except ArchiveDown:  # The agent must still hear of its open questions.
        return []
    own = Path(str(session.event.get("transcript_path"))).name
    return [
        e for e in tracked_lines if e.source and (e.source["marked_by"] or e.source["name"] == own)
    ]


def briefing(session: Session) -> Json | None:
    """Tells a new or compacted session of its open questions and of the answers that stand."""
    pending, settled, _ = _agenda(session)
    current = [e for e in settled if e.status == "resolved" and e.kind != "informational"]
    current = [each for each in current if not each.routine]
    known = {each.id for each in current}
    current += [each for each in _tracked_in_the_project(session) if each.id not in known]
    current.sort(key=lambda each: (not each.source, each.resolved_at or ""), reverse=True)
    lines = []
    if pending:
        lines.append("Your open questions. Do not ask them again; `decide wait ID` waits:")
        lines += [f"- {summary(each)}" for each in pending]
    if current:
        lines.append("Decisions that stand, asked ones first. `decide show ID` has more:")
        lines += [f"- {summary(each)}" for each in current]
    text = "\n".join(lines)
    more = "\n… and more: decide list --all"
    if len(text) > _CONTEXT_CHARS:
        text = text[: text.rindex("\n", 0, _CONTEXT_CHARS - len(more))] + more
    return session.output(additionalContext=text) if text else None
