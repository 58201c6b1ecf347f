"""Draws a question, its outcome or news of it as a card: the content of one chat message.

Callers pass decisions whose credentials are already masked.
"""

from dataclasses import dataclass
from datetime import tzinfo

from decide.chat import files
from decide.chat.bot import Button, Card
from decide.chat.buttons import Action, Press, option_label
from decide.domain.model.chat_messages import Post, Subject
from decide.domain.model.decision import Decision
from decide.domain.text import shorten, utf16_length
from decide.domain.views import calls, effects, letters, notices, standing_rules
from decide.domain.views.letters import Block, Passage, Remark

WITHDRAWN = Card("This is no longer shown here", [], [])

_RESERVED_CHARS = 700
"""Room for the title, the link, votes and comments, so that none takes the buttons away."""
_COMMENTS_SHOWN = 3
_COMMENT_CHARS = 500


@dataclass(frozen=True)
class Canvas:
    """What drawing depends on: the platform's text limit, the inbox's URL and the time zone."""

    capacity: int
    inbox: str | None
    zone: tzinfo | None = None

    def link(self, text: str, decision: Decision) -> Remark:
        if self.inbox:
            return Remark(text, f"{self.inbox}/d/{decision.id}")
        return Remark(f"{text} decide show {decision.id}")

    def truncate(self, title: str, blocks: list[Block]) -> list[Block]:
        def fits(some: list[Block]) -> bool:
            return utf16_length(f"{title}\n\n{letters.as_text(some)}") <= self.capacity

        return blocks if fits(blocks) else letters.cut_to_fit(blocks, fits)


def required_revision(decision: Decision) -> int:
    """The oldest revision on which an answer is valid: the last that changed the question."""
    return max(
        decision.must_read, decision.premise_changed.event if decision.premise_changed else 0
    )


def fits_in_full(decision: Decision, canvas: Canvas) -> bool:
    """Whether all that an answer would approve fits in one card."""
    whole = [letters.question(decision), *letters.particulars(decision, None, whole=True)]
    return utf16_length(letters.as_text(whole)) <= canvas.capacity - _RESERVED_CHARS


def is_shown_whole(decision: Decision, post: Post, canvas: Canvas) -> bool:
    """Whether the person has all of the question: in the post's card, or in a file after it."""
    return post.files_digest == files.digest_of(decision) or fits_in_full(decision, canvas)


def question(decision: Decision, post: Post, canvas: Canvas) -> Card:
    title = notices.headline(decision, post.subjects[0].event)
    fits = fits_in_full(decision, canvas)
    is_whole = is_shown_whole(decision, post, canvas)
    link = "In the inbox:"
    if not fits and is_whole:
        link = "It is too long for a message, so all of it follows as a file. In the inbox:"
    elif not fits:
        link = "It is too long to show in full here. Read it in the inbox:"
    blocks: list[Block] = [letters.question(decision), canvas.link(link, decision)]
    blocks += letters.particulars(decision, canvas.zone, whole=fits)
    if is_whole and (offers := effects.offers_json(decision)):
        blocks.append(Passage("\n".join(standing_rules.offer_lines(offers))))
    blocks += _discussion(decision)
    return Card(title, canvas.truncate(title, blocks), _buttons(decision, is_whole), True)


def _discussion(decision: Decision) -> list[Block]:
    votes = [f"  {e.by}: {shorten(decision.vote_text(e), 60)}" for e in decision.voting.votes]
    latest = decision.comments[-_COMMENTS_SHOWN:][::-1]
    comments = [f"  {each.by}: {shorten(each.text, _COMMENT_CHARS)}" for each in latest]
    parts = {"Votes": votes, "Comments, newest first": comments}
    return [Passage("\n".join(lines), caption) for caption, lines in parts.items() if lines]


def _buttons(decision: Decision, is_whole: bool) -> list[list[Button]]:
    """A question that is not shown whole can only be refused."""

    def button(action: Action, number: int, label: str) -> Button:
        return Press(action, decision.id, number, required_revision(decision)).button(label)

    if is_whole and decision.input and decision.input.get("type") == "boolean":
        return [[button(Action.BOOLEAN, 1, "Yes"), button(Action.BOOLEAN, 0, "No")]]
    rows = [
        [button(Action.CHOOSE, number, option_label(decision, number))]
        for number in range(1, len(decision.options) + 1)
        if is_whole or (decision.meaning(number) == "refuses" and not decision.multiple)
    ]
    if decision.session_key and decision.can_stop_its_agent:
        rows.append([button(Action.REJECT_AND_STOP, 0, "Reject and stop")])
    if not is_whole:
        rows.append([button(Action.OPEN, 0, "Send it as a file")])
    elif decision.offers:
        rows.append([button(Action.ALWAYS, 0, "Always allow…")])
    return rows


def outcome(decision: Decision, reversal: Decision | None, canvas: Canvas) -> Card:
    refused = decision.approved is False or decision.answer is None
    title = f"{'✗' if refused else '✓'} {notices.headline(decision, 'resolved')}"
    blocks: list[Block] = [Passage(shorten(calls.question_of(decision), 500), style="question")]
    if reversal:
        title = "↩ This answer was reversed"
        by = ", ".join(reversal.decided_by)
        blocks.append(Passage(f"Reversed to: {shorten(letters.outcome(reversal), 500)} (by {by})"))
    ending = letters.ending(decision)._replace(caption="The earlier answer" if reversal else "")
    blocks += [ending, canvas.link("In the inbox:", decision)]
    if decision.session:
        blocks.append(Passage(f"Session: {decision.session}"))
    if decision.action:
        blocks.append(Passage("\n".join(calls.of_decision(decision).lines()), style="code"))
    return Card(title, canvas.truncate(title, blocks), [])


def news(decision: Decision, subject: Subject, canvas: Canvas) -> Card:
    title = notices.headline(decision, subject.event)
    blocks: list[Block] = [Passage(calls.title_of(decision, 300), style="question")]
    blocks.append(canvas.link("In the inbox:", decision))
    blocks.append(letters.news(decision, subject.event, subject.number))
    if decision.status in ("resolved", "cancelled"):
        said = shorten(letters.outcome(decision), 200)
        blocks.append(Passage(f"Since ended: {said} (by {decision.ended_by})"))
    rows = (
        [[Press(Action.OPEN, decision.id).button("Show the question")]] if decision.is_open else []
    )
    return Card(title, canvas.truncate(title, blocks), rows, decision.is_open)
