"""Builds the body of a notification as blocks, which each channel formats in its own markup.

A digest is one message that lists several notifications.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo
from typing import Literal, NamedTuple

from decide.domain.model.decision import Decision
from decide.domain.model.events import EventName
from decide.domain.text import auto_line, hanging, indented, last_part, one_line, shorten
from decide.domain.views import calls, notices, policies
from decide.domain.views.plain_text import without_markdown
from decide.domain.views.record import decision_json

_MAX_CHARS_KEPT = 70_000
"""The upper bound when truncating. Only e-mail allows more, and it is never truncated."""
_TASK_CHARS = 300
_LAST_WORDS_CHARS = 500


class Passage(NamedTuple):
    """Text that may hold an agent's words, so no channel may read it as markup."""

    text: str
    caption: str = ""
    style: Literal["question", "prose", "code"] = "prose"


class Remark(NamedTuple):
    """A line in the service's own words, perhaps with a link. It is never cut."""

    text: str
    url: str = ""


Block = Passage | Remark

CUT = Remark("[… cut to fit; the rest is behind the link]")


def as_text(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(block_text, blocks))


def block_text(block: Block) -> str:
    if isinstance(block, Remark):
        return f"{block.text} {block.url}".strip()
    return f"{block.caption}:\n{block.text}" if block.caption else block.text


def clock(moment: float, zone: tzinfo | None) -> str:
    """Formats a time like `Thu 31 Jan 17:00 CET`. With no zone, it uses this host's."""
    local = datetime.fromtimestamp(moment).astimezone(zone)
    return f"{local:%a} {local.day} {local:%b %H:%M %Z}"


def question(decision: Decision) -> Passage:
    return Passage(hanging(notices.topic(decision), 2), style="question")


def particulars(decision: Decision, zone: tzinfo | None, *, whole: bool) -> list[Block]:
    """The details below an open question. `whole` adds the context, descriptions and full call."""
    blocks = [Passage("\n".join(notices.reversal_lines(decision)))]
    blocks.append(Passage("\n".join(notices.rejection_lines(decision))))
    if decision.task:
        blocks.append(Passage(f"Task: {shorten(decision.task, _TASK_CHARS)}"))
    last_words = without_markdown(last_part(decision.last_words, _LAST_WORDS_CHARS))
    blocks.append(Passage(indented(last_words, 2), "The agent says"))
    if decision.action:
        call = calls.of_decision(decision).lines() if whole else [notices.call_line(decision)]
        blocks.append(Passage("\n".join(call), style="code"))
        said = policies.call_facts(decision_json(decision))
        blocks.append(Passage("\n".join(f"{name}: {text}" for name, text in said.items())))
    if whole:
        blocks.append(Passage(indented(without_markdown(decision.context), 2), "Context"))
        blocks.append(Passage("\n".join(_other_wordings(decision))))
    blocks.append(Passage("\n".join(notices.premise_lines(decision))))
    if decision.input is None:
        blocks.append(Passage("\n".join(notices.option_lines(decision, whole=whole)), "Options"))
    else:
        blocks.append(Passage(calls.wanted(decision.input)))
    due = clock(decision.timing.deadline, zone) if decision.timing.deadline else ""
    blocks.append(Passage("\n".join(notices.fact_lines(decision, due))))
    return [each for each in blocks if each.text]


def _other_wordings(decision: Decision) -> list[str]:
    lines = []
    for each in decision.wordings:
        lines.append(f"Also asked by {each.by}: {hanging(each.question, 2)}")
        if each.context:
            lines.append(indented(without_markdown(each.context), 2))
    return lines


def news(decision: Decision, event: EventName, number: int) -> Passage:
    """The text for an event that needs no answer, such as a comment. `number` is its position."""
    if comment := decision.comment_of(number):
        return Passage(f"{comment.by}: {hanging(without_markdown(comment.text), 2)}")
    aside = notices.aside_lines(decision, event, number)
    return Passage("\n".join(aside)) if aside else ending(decision)


def ending(decision: Decision) -> Passage:
    return Passage("\n".join(notices.ending_lines(decision, decision.work("released"), "Released")))


def row(decision: Decision) -> str:
    """An open question as one line of a digest."""
    marks = "[HIGH] " if decision.urgency == "high" else ""
    if decision.kind == "destructive":
        marks += "[DESTRUCTIVE] "
    if decision.lineage.reverses:
        marks += "[REVERSAL] "
    asker = shorten(decision.requestors[0].name, 60)
    where = f", on {shorten(decision.place.branch, 40)}" if decision.place.branch else ""
    return f"{marks}{calls.title_of(decision, 100)} (from {asker}{where})"


def outcome(decision: Decision, number: int = 0) -> str:
    """The comment that an event added, or else how the decision ended."""
    comment = decision.comment_of(number)
    said = f"{comment.by}: {comment.text}" if comment else decision.answer_text
    return one_line(said or decision.status)


def news_row(decision: Decision, number: int) -> str:
    """News as one line of a digest."""
    if decision.origin == "notice":
        return f"{decision.session}: {decision.question}"
    title = calls.title_of(decision, 200)
    said = shorten(outcome(decision, number), 100)
    if decision.answer and decision.answer.authority == "auto":
        return auto_line(title, said)
    return f"{title} -> {said}"


def cut_to_fit(blocks: Sequence[Block], fits: Callable[[list[Block]], bool]) -> list[Block]:
    """Truncates the passages until `fits` accepts them. Remarks are kept, and `CUT` is added."""

    def first(characters: int) -> list[Block]:
        kept: list[Block] = []
        for block in blocks:
            if isinstance(block, Remark):
                kept.append(block)
            elif characters > 0:
                kept.append(block._replace(text=block.text[:characters]))
                characters -= len(block.text)
        return [*kept, CUT]

    return first(most_that_fits(_MAX_CHARS_KEPT, lambda characters: fits(first(characters))))


def most_that_fits(limit: int, fits: Callable[[int], bool]) -> int:
    """Binary search for the largest number up to `limit` that `fits`, or 0 if none does."""
    return bisect_left(range(1, limit + 1), True, key=lambda number: not fits(number))
