"""What a hook's handler works with: the event, a client, and the time that is left."""

import json
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from decide.agents.hooks.session_files import SessionFiles
from decide.client import Client, Decision, last_away, place
from decide.client.operations import unanswered_comments
from decide.client.transport import Call
from decide.domain import limits
from decide.domain.text import shorten, well_formed
from decide.domain.views.calls import edit_in

Json = dict[str, Any]
Runtime = Literal["claude-code", "codex"]

TIMEOUT = 3.0
"""Seconds to wait for a reply, so that a hung service cannot stall the agent."""
_RECENT_CLAUDE_CODE = (2, 1, 358)
"""The first that is known to take `additionalContext` from a Stop hook, and `asyncRewake`."""


@dataclass(frozen=True)
class HookRun:
    runtime: Runtime
    client: Client
    event: Json
    give_up: float
    """When the hook must stop waiting, as a `time.monotonic()` value."""

    @property
    def session_id(self) -> str:
        return shorten(well_formed(str(self.event.get("session_id", "unknown"))), 100)

    @property
    def files(self) -> SessionFiles:
        return SessionFiles(self.session_id)

    @property
    def is_subagent(self) -> bool:
        return "agent_id" in self.event

    @property
    def place(self) -> Json:
        """The fields of a request that say where it is asked."""
        folder = well_formed(str(self.event.get("cwd", "")))[: limits.QUESTION_CHARS]
        return place.here() | {
            "session": self.session_id,
            "folder": folder or None,
            "project_inferred": True,
        }

    @property
    def place_of_a_call(self) -> Json:
        """`place` for a tool call. Outside git, the project root is where the agent started."""
        where: Json = place.for_tool_call() | {"session": self.session_id, "project_inferred": True}
        if "root" not in where:
            start = self._start_directory()
            is_a_project = start is not None and not Path.home().resolve().is_relative_to(start)
            # With no root, every relative path would pass for the project's.
            root = well_formed(str(start)) if is_a_project else os.devnull
            where |= {"root": root, "repository": root}
        return where | {"folder": well_formed(os.path.realpath(self.event.get("cwd") or os.curdir))}

    def _start_directory(self) -> Path | None:
        """The directory in which the agent started. The event has only its current directory."""
        if self.runtime == "claude-code":
            start = os.environ.get("CLAUDE_PROJECT_DIR")
            return Path(start).resolve() if start else None
        try:
            with Path(self.event["transcript_path"]).open("rb") as transcript:
                return Path(json.loads(transcript.readline())["payload"]["cwd"]).resolve()
        except (OSError, ValueError, LookupError, TypeError):
            return None

    @property
    def time_left(self) -> float:
        return max(self.give_up - time.monotonic(), 0)

    def look_up(self, path: str) -> Any:
        return self.client.transport.send(Call("GET", path, timeout=TIMEOUT))

    def person_is_away(self) -> bool:
        """Whether the person's Away switch is on, which sends the agent's prompts to decide."""
        is_away = bool(self.look_up("/v1/away")["away"])
        last_away.remember(is_away)
        return is_away

    def output(self, **fields: Any) -> Json:
        return {"hookSpecificOutput": {"hookEventName": self.event["hook_event_name"], **fields}}

    def go_on(self, text: str) -> Json:
        """The Stop hook's output that gives the model this text, and another turn."""
        if self.runtime == "claude-code" and is_a_recent_claude_code():
            return self.output(additionalContext=text)
        return {"decision": "block", "reason": text}  # Claude Code shows this as a problem.


def is_a_recent_claude_code() -> bool:
    # AI_AGENT starts like "claude-code_2-1-358".
    version = re.match(r"claude-code_(\d+)-(\d+)-(\d+)", os.environ.get("AI_AGENT", ""))
    return bool(version and tuple(map(int, version.groups())) >= _RECENT_CLAUDE_CODE)


def make_encodable(value: Json) -> Json:
    """Replaces unpaired surrogates, such as half an emoji, which cannot be sent as UTF-8."""
    mended: Json = json.loads(well_formed(json.dumps(value, ensure_ascii=False)))
    return mended


def summarize(record: Decision) -> str:
    """One line about a decision, for a model."""
    line = f"{record.id}: {shorten(record.question, 200)}"
    if record.status == "pending":
        comments = "".join(
            f" {e['by']} asks: {shorten(e['text'], 2000)}" for e in unanswered_comments(record)
        )
        reply_hint = (
            f' Reply with comment_on_decision, or: decide comment {record.id} "..."'
            if comments
            else ""
        )
        return f"{line} (no answer yet){comments}{reply_hint}"
    if record.status == "cancelled":
        reason = shorten(record.cancel_reason or "", 300)
        return f"{line} was cancelled by {record.cancelled_by}. {reason}"
    why = f" because: {shorten(record.rationale, 600)}" if record.rationale else ""
    if record.source:
        kept_by = record.source["marked_by"]
        vouching = f"and {kept_by} confirmed it" if kept_by else "so nobody vouches for it"
        return f"{line} (tracked in conversation, {vouching}){why}"
    by = f"{record.resolved_by}, {record.authority}"
    if record.rejections and record.authority == "precedent":
        by = "at once, since a person has just rejected this very call twice"
    refused = " NOT APPROVED: do not go ahead." if record.approved is False else ""
    edit = f" EDITED: use the args in `decide show {record.id} --json`." if edit_in(record) else ""
    return f"{line} -> {shorten(record.answer or '', 600)} ({by}){why}{refused}{edit}"
