"""Draws a digest (one message about several decisions) by page, with a button for each question."""

from collections.abc import Mapping

from decide.chat.bot import Button, Card
from decide.chat.buttons import Action, Press
from decide.chat.cards import Canvas
from decide.domain.model.chat_messages import Post, Subject
from decide.domain.model.decision import Decision
from decide.domain.text import shorten
from decide.domain.views import calls, letters
from decide.domain.views.letters import Block, Passage

_ROWS = 8


def last_page(post: Post) -> int:
    return (len(post.subjects) - 1) // _ROWS


def subjects_on_page(post: Post) -> tuple[Subject, ...]:
    return post.subjects[post.page * _ROWS : (post.page + 1) * _ROWS]


def digest(post: Post, decisions: Mapping[str, Decision], canvas: Canvas) -> Card:
    """Draws the post's current page. Decisions missing from `decisions` get a placeholder."""
    blocks: list[Block] = []
    rows = []
    for number, subject in enumerate(subjects_on_page(post), post.page * _ROWS + 1):
        decision = decisions.get(subject.decision_id)
        blocks.append(Passage(f"{number}. {_row(decision, subject)}"))
        if decision and decision.origin == "notice":
            label = f"Open {number}: {shorten(decision.session, 40)}"
            rows.append([Press(Action.SESSION, decision.session_key or "").button(label)])
        elif decision and decision.is_open:
            label = f"Open {number}: {calls.title_of(decision, 40)}"
            rows.append([Press(Action.OPEN, decision.id, number).button(label)])
    title = post.digest
    if last_page(post):
        title += f" (page {post.page + 1:,} of {last_page(post) + 1:,})"
        rows.append(_page_buttons(post))
    return Card(title, canvas.truncate(title, blocks), rows)


def _row(decision: Decision | None, subject: Subject) -> str:
    if decision is None:
        return "This is no longer shown here."
    if not subject.asks:
        return letters.news_row(decision, subject.number)
    if decision.status == "pending":
        return letters.row(decision)
    outcome = shorten(letters.outcome(decision), 60)
    by = shorten(decision.ended_by or "", 40)
    return f"Done: {calls.title_of(decision, 100)} → {outcome} (by {by})"


def _page_buttons(post: Post) -> list[Button]:
    pages = {"‹ Previous": post.page - 1, "Next ›": post.page + 1}
    return [
        Press(Action.PAGE, "", page).button(label)
        for label, page in pages.items()
        if 0 <= page <= last_page(post)
    ]
