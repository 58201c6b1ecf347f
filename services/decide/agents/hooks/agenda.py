"""Tells an agent about its open questions and new answers, in the Stop and SessionStart hooks."""

import time
from pathlib import Path
from urllib.parse import urlencode

from decide.agents.hooks import steering, waiting
from decide.agents.hooks.hook_run import HookRun, Json, summarize
from decide.client import Decision, Unreachable
from decide.client.operations import unanswered_comments
from decide.domain.errors import ArchiveDown

_CONTEXT_CHARS = 10_000


def _fetch_agenda(hook: HookRun) -> tuple[list[Decision], list[Decision], list[str]]:
    """The agent's open questions, its settled ones, and the IDs of those that it has not read."""
    agenda = hook.look_up("/v1/agenda")
    pending = [Decision.from_json(each) for each in agenda["open"]]
    settled = [Decision.from_json(each) for each in agenda["settled"]]
    # Skip routine questions, and those that stay open only while a caller waits: that caller
    # delivers the answer.
    lasting = [each for each in pending if not (each.while_waiting or each.routine)]
    return lasting, settled, agenda["unread"]


def wait_for_news(hook: HookRun) -> tuple[list[str], list[str]]:
    """Returns summaries of unread answers and comments, and the IDs of the open questions.

    While questions are open and the person's Away switch is on, it polls until there is news or the
    hook's time is up.
    """
    away = hook.person_is_away()
    still_open = list[Decision]()
    while True:
        try:
            pending, settled, unread = _fetch_agenda(hook)
            still_open = [each for each in pending if each.session in (None, hook.session_id)]
            updated = [
                e for e in settled if e.id in unread and e.session in (None, hook.session_id)
            ]
            updated += filter(unanswered_comments, still_open)
            # Fetching each marks it as read, so the next stop does not bring it up again.
            lines = [summarize(hook.client.get(each.id)) for each in updated]
            if lines or not (still_open and away and hook.time_left):
                return lines, [each.id for each in still_open]
            away = hook.person_is_away()
        except Unreachable:
            if not (still_open and away and hook.time_left):
                raise
        waiting.raise_if_agent_exited()
        steering.raise_if_instructed(hook)
        time.sleep(min(waiting.POLL_INTERVAL, hook.time_left))


def _fetch_tracked_decisions(hook: HookRun) -> list[Decision]:
    """Decisions found in the project's transcripts: this transcript's, and any confirmed ones."""
    if not (project := hook.place.get("project")):
        return []
    query = urlencode({"status": "resolved", "label": "decision:tracked", "project": project})
    try:
        tracked = map(Decision.from_json, hook.look_up(f"/v1/decisions?{query}&limit=200")["items"])
    except ArchiveDown:  # The agent must still hear of its open questions.
        return []
    transcript_name = Path(str(hook.event.get("transcript_path"))).name
    return [
        e
        for e in tracked
        if e.source and (e.source["marked_by"] or e.source["name"] == transcript_name)
    ]


def build_briefing(hook: HookRun) -> Json | None:
    """Tells a new or compacted session of its open questions and of the answers that stand."""
    pending, settled, _ = _fetch_agenda(hook)
    current = [e for e in settled if e.status == "resolved" and e.kind != "informational"]
    current = [each for each in current if not each.routine]
    known = {each.id for each in current}
    current += [each for each in _fetch_tracked_decisions(hook) if each.id not in known]
    # Asked decisions before those found in transcripts (which have a `source`), newest first.
    current.sort(key=lambda each: (not each.source, each.resolved_at or ""), reverse=True)
    lines = []
    if pending:
        lines.append("Your open questions. Do not ask them again; `decide wait ID` waits:")
        lines += [f"- {summarize(each)}" for each in pending]
    if current:
        lines.append("Decisions that stand, asked ones first. `decide show ID` has more:")
        lines += [f"- {summarize(each)}" for each in current]
    text = "\n".join(lines)
    more = "\n… and more: decide list --all"
    if len(text) > _CONTEXT_CHARS:
        text = text[: text.rindex("\n", 0, _CONTEXT_CHARS - len(more))] + more
    return hook.output(additionalContext=text) if text else None
