"""Draws agents' sessions as cards: the list of them, one of them, and the notice of its end."""

import time
from collections.abc import Sequence

from decide.chat.bot import Button, Card
from decide.chat.buttons import Action, Press
from decide.chat.cards import Canvas
from decide.domain.masking import masked
from decide.domain.model.decision import Decision
from decide.domain.model.sessions import LOST
from decide.domain.text import counted, hanging, last_part, shorten
from decide.domain.views import calls, letters, notices
from decide.domain.views.letters import Block, Passage, Remark
from decide.domain.views.schemas import SessionJson
from decide.domain.views.sessions import state_in_words

MAX_ROWS = 10
_HELP = (
    "Press a button on a question to answer it, or reply to it to write something.",
    "Send /agents for your agents. Open one to tell it something, or to stop it.",
    "Send /status for what waits for you, and who is working.",
)


def _open_button(decision_id: str, title: str) -> list[Button]:
    return [Press(Action.OPEN, decision_id).button(f"Open: {shorten(title, 50)}")]


def _summary(session: SessionJson) -> str:
    state = state_in_words(session, time.time())
    lines = [session["name"], f"{shorten(session['agent'], 60)}, {state}"]
    lines += [f"Waits for: {each['title']}" for each in session["questions"][:3]]
    return masked(hanging("\n".join(lines), 3))


def listing(sessions: Sequence[SessionJson], canvas: Canvas) -> Card:
    title = counted(len(sessions), "agent")
    shown = list(enumerate(sessions[:MAX_ROWS], 1))
    blocks: list[Block] = [Passage(f"{number}. {_summary(each)}") for number, each in shown]
    if len(sessions) > MAX_ROWS:
        blocks.append(Remark("The inbox's Agents page has the rest."))
    rows = [
        [Press(Action.SESSION, each["key"]).button(f"{number}. {shorten(each['name'], 60)}")]
        for number, each in shown
    ]
    return Card(title, canvas.truncate(title, blocks), rows)


def status(
    waiting: Sequence[Decision], sessions: Sequence[SessionJson], canvas: Canvas, *, with_help: bool
) -> Card:
    """What waits for a person, and who is working. The decisions are already masked."""
    active = [each for each in sessions if each["state"] in ("working", "waiting")]
    title = f"{counted(len(waiting), 'question')} for you, {counted(len(active), 'agent')} at work"
    shown = waiting[:MAX_ROWS]
    blocks: list[Block] = [Remark(line) for line in _HELP if with_help]
    if shown:
        blocks.append(Passage("\n".join(map(letters.row, shown)), "Waiting for you"))
    if active:
        blocks.append(Passage("\n".join(map(_summary, active[:MAX_ROWS])), "At work"))
    rows = [_open_button(each.id, calls.title_of(each, 50)) for each in shown]
    return Card(title, canvas.truncate(title, blocks), rows)


def one(session: SessionJson, canvas: Canvas, *, may_steer: bool) -> Card:
    title = "Agent"
    blocks: list[Block] = [Passage(_summary(session), style="question")]
    said = {"Task": shorten(masked(session["task"]), 600)}
    said["It said"] = hanging(last_part(masked(session["last_words"]), 1500), 2)
    blocks += [Passage(text, caption) for caption, text in said.items() if text]
    rows = [_open_button(each["id"], masked(each["title"])) for each in session["questions"][:3]]
    if may_steer and session["can_be_stopped"]:
        rows.append([Press(Action.STOP, session["key"]).button("Stop it")])
    takes_words = may_steer and not session["unreachable"]
    if may_steer:
        blocks.append(
            Remark(session["unreachable"] or "What you write goes straight to the agent.")
        )
    return Card(title, canvas.truncate(title, blocks), rows, takes_words)


def notice(decision: Decision, canvas: Canvas) -> Card:
    """Says that a session has finished or was lost. The decision is already masked."""
    title = notices.headline(decision, "announced")
    blocks: list[Block] = [letters.question(decision), letters.news(decision, "announced", 0)]
    takes_words = decision.question != LOST
    if takes_words:
        blocks.append(Remark("What you write goes straight to the agent, if it can be woken."))
    rows = [[Press(Action.SESSION, decision.session_key or "").button("Show the agent")]]
    return Card(title, canvas.truncate(title, blocks), rows, takes_words)
