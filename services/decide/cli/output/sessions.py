"""How agents' sessions are printed."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from decide.cli.output.layouts import describe_call, describe_resolver, format_fields
from decide.client import Decision
from decide.domain.model import names
from decide.domain.text import last_part, one_line, shorten
from decide.domain.times import to_the_second
from decide.domain.views.sessions import state_in_words

if TYPE_CHECKING:
    from decide.domain.views.schemas import SessionJson

_MARKS = {"waiting": "●", "working": "▶", "idle": "○", "ended": "✓", "lost": "✗"}
_LINE_CHARS = 120


def listing(sessions: list[SessionJson]) -> list[str]:
    if not sessions:
        return ["No agent has reported yet. Connect one: decide setup claude-code"]
    lines = [f"🤖 Agents ({len(sessions):,})"]
    for session in sessions:
        lines += ["", *_entry(session)]
    return lines


def _entry(session: SessionJson) -> list[str]:
    short_id = one_line(names.short_session_id(session["id"]))
    place = " · ".join(filter(None, (session["agent"], session["project"], session["branch"])))
    named = {"Agent": one_line(place), "Task": shorten(session["task"], _LINE_CHARS)}
    named |= {f"Waits for {each['id']}": each["title"] for each in session["questions"]}
    headline = f"  {_MARKS[session['state']]} {short_id}  {state_in_words(session, time.time())}"
    return [headline, *format_fields(named, 4)]


def details(session: SessionJson, timeline: list[Decision]) -> list[str]:
    named = {
        "ID": session["id"],
        "It said": last_part(session["last_words"], 1000),
        "Unread instructions": session["unread"],
        "Out of reach": session["unreachable"],
    }
    return [*_entry(session), *format_fields(named, 4), "", *map(_timeline_line, timeline)]


def _timeline_line(record: Decision) -> str:
    what = describe_call(record) or shorten(record.question, _LINE_CHARS)
    start = f"{to_the_second(record.created_at)}  {record.id}  {what}"
    if record.origin == "notice":
        return start
    ending: str = record.status
    if record.answer:
        ending = f"{shorten(record.answer, 60)} (by {describe_resolver(record)})"
    ran = f", {record.run_state}" if record.run_state else ""
    return f"{start} → {ending}{ran}"
