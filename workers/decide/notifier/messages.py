"""Writes a message to suit its channel. Whatever has to be cut, the link stays."""

import base64
import html
import re
from collections import Counter
from dataclasses import replace
from enum import IntEnum, auto

from decide.domain.model import gates
from decide.domain.model.decision import ID_PREFIX, Decision
from decide.domain.text import auto_line, counted, one_line, shorten
from decide.domain.views import notices
from decide.notifier.channels import Medium, Message
from decide.notifier.links import Links
from decide.notifier.pacing import Notice

_BUTTONS, _BUTTON_CHARS = 3, 24
_CUT = "\n[… cut to fit; the rest is behind the link]"
# Slack's <!channel> and <@user>, and the @everyone of Discord, Mattermost and Matrix.
_MENTION = re.compile(r"<(?=[!@#])|(?<!\w)@(?=\w)|(?<=\])(?=\()")


class _Section(IntEnum):
    """The parts of a digest, in their order."""

    WAITING = auto()
    AUTOMATIC = auto()
    UPDATED = auto()


_HEADINGS = {
    _Section.WAITING: "Waiting for an answer",
    _Section.AUTOMATIC: "Answered automatically",
    _Section.UPDATED: "Updated",
}


def compose(batch: list[Notice], medium: Medium, links: Links) -> Message:
    """One message for these notices: a digest if there are several."""
    batch = _without_repeats(batch)
    if medium.style == "sms":
        return Message("", _sms(batch, medium.capacity, links))
    write = _single if len(batch) == 1 else _digest
    message = write(batch, medium, links)
    title = _safe(message.title, medium)
    fields = {
        "event": batch[0].delivery.event if len(batch) == 1 else "digest",
        "decision_ids": ",".join(each.decision.id for each in batch),
    }
    if medium.has_title:
        return replace(message, title=title, fields=fields)
    return replace(message, title="", body=f"{title}\n{message.body}")


def _without_repeats(batch: list[Notice]) -> list[Notice]:
    """Where a question and its reminder are both owed, only the later, which says it all."""
    latest = {}
    for notice in batch:
        subject = "the question" if notice.asks else f"event {notice.delivery.number}"
        latest[notice.decision.id, subject] = notice
    return list(latest.values())


def _safe(text: str, medium: Medium) -> str:
    """The text, changed so that the channel takes none of it for a mention or for markup."""
    if medium.is_email:
        # A mail reader would decode `=?utf-8?...?=` in a subject into text that nobody checked.
        return text.replace("=?", "=\u200b?") if "\n" not in text else text
    text = _MENTION.sub("\\g<0>\u200b", text)
    return html.escape(text, quote=False) if medium.raw_slack else text


def _room(medium: Medium, title: str, tail: str) -> int:
    return medium.capacity - len(f"{_safe(title, medium)}\n\n\n{tail}".encode())


def _way_in(decision: Decision, links: Links) -> str:
    if link := links.answering(decision):
        return f"Answer: {link}"
    if page := links.page(decision):
        return f"Sign in to answer: {page}" if decision.status == "pending" else page
    return f"decide show {decision.id}"


def _single(batch: list[Notice], medium: Medium, links: Links) -> Message:
    decision, event = batch[0].decision, batch[0].delivery.event
    title, tail = notices.subject(decision, event), _way_in(decision, links)
    if batch[0].asks:
        wordings = [notices.question_lines(decision, whole=whole) for whole in (True, False)]
        if medium.style == "full":
            tail += f"\nOr in a terminal: {notices.how_to_answer(decision)}"
    else:
        wordings = [_ending(batch[0])]
    whole, room = _safe("\n".join(wordings[0]), medium), _room(medium, title, tail)
    if len(whole.encode()) <= room:
        # One tap answers only what the person has been shown in full.
        actions = _buttons(decision, links) if medium.has_buttons and batch[0].asks else ""
        return Message(title, f"{whole}\n\n{tail}", actions)
    short = _safe("\n".join(wordings[-1]), medium).encode()[: max(room - len(_CUT.encode()), 0)]
    return Message(title, f"{short.decode(errors='ignore')}{_CUT}\n\n{tail}")


def _ending(notice: Notice) -> list[str]:
    decision = notice.decision
    if aside := notices.aside_lines(decision, notice.delivery.event, notice.delivery.number):
        return aside
    lines = notices.ending_lines(decision, decision.work("released"), "Released")
    if decision.answer and decision.answer.authority == "auto":
        return [auto_line(decision.question, decision.answer_text or ""), "", *lines]
    return lines


def _outcome(notice: Notice) -> str:
    decision = notice.decision
    comment = decision.comment_of(notice.delivery.number)
    return f"{comment.by}: {comment.text}" if comment else decision.answer_text or decision.status


def _section(notice: Notice) -> _Section:
    if notice.asks:
        return _Section.WAITING
    answer = notice.decision.answer
    return _Section.AUTOMATIC if answer and answer.authority == "auto" else _Section.UPDATED


def _summary(batch: list[Notice]) -> str:
    counts = Counter(map(_section, batch))
    waiting, automatic, other = (counts[section] for section in _Section)
    parts = [
        f"{counted(waiting, 'decision')} needed" if waiting else "",
        f"{automatic} answered automatically" if automatic else "",
        f"{other} updated" if other else "",
    ]
    return ", ".join(filter(None, parts))


def _digest(batch: list[Notice], medium: Medium, links: Links) -> Message:
    title, tail = _summary(batch), links.inbox() or "decide list"
    ordered = sorted(batch, key=lambda each: (_section(each), each.decision.urgency != "high"))
    room, rows, section = _room(medium, title, f"… and 1,000 more\n\n{tail}"), [], None
    for notice in ordered:
        row = _digest_row(notice, medium, links)
        if _section(notice) != section:
            section = _section(notice)
            row = f"{_HEADINGS[section]}:\n\n{row}"
        room -= len(row.encode()) + len("\n\n")
        if room < 0:
            break
        rows.append(row)
    if left := len(batch) - len(rows):
        rows.append(f"… and {left:,} more")
    return Message(title, "\n\n".join([*rows, tail]))


def _digest_row(notice: Notice, medium: Medium, links: Links) -> str:
    decision = notice.decision
    if not notice.asks:
        outcome = shorten(_outcome(notice), 100)
        text = f"{decision.id}: {shorten(decision.question, 200)} -> {outcome}"
        return _safe(text, medium)
    if medium.style == "full":
        heading = f"{decision.id}: {notices.headline(decision, notice.delivery.event)}"
        text = "\n".join([heading, *filter(None, notices.question_lines(decision, whole=False))])
    else:
        text = f"[{decision.urgency.upper()}] {shorten(decision.question, 100)}"
    return f"{_safe(text, medium)}\n{_way_in(decision, links)}"


def _sms(batch: list[Notice], length: int, links: Links) -> str:
    decision = batch[0].decision
    if len(batch) > 1:
        text, link = _summary(batch), links.inbox() or "decide list"
    else:
        link = links.answering(decision) or links.page(decision) or decision.id
        if batch[0].asks:
            mark = "Reminder: " if batch[0].delivery.event == "reminded" else ""
            if decision.kind == "destructive":
                mark += "DESTRUCTIVE: "
            text = f"{mark}{decision.question}"
            if decision.options:
                text += f" ({' / '.join(decision.option_labels)})"
        else:
            outcome = shorten(_outcome(batch[0]), 40).replace("…", "...")
            mark = "[auto] " if _section(batch[0]) == _Section.AUTOMATIC else ""
            text = f"{mark}{decision.id.removeprefix(ID_PREFIX)} {outcome}: {decision.question}"
    # Three dots, because one character outside GSM's alphabet triples the cost of the message.
    text, room = one_line(text), length - len(link) - 1
    if len(text) > room:
        text = f"{text[: room - 3].rstrip()}..." if room > 3 else ""
    return f"{text} {link}".lstrip()


def _buttons(decision: Decision, links: Links) -> str:
    """The value of ntfy's `Actions` header, which gives a notice its buttons."""
    if not (link := links.answering(decision)) or decision.multiple:
        return ""
    numbers = list(range(1, len(decision.options) + 1))
    if overflow := len(numbers) > _BUTTONS:
        numbers = sorted(numbers, key=lambda n: n != decision.recommended)[: _BUTTONS - 1]
    actions = []
    for number in numbers:
        # These characters structure the header.
        label = re.sub(r"""[,;="'\\]""", " ", decision.option_labels[number - 1])
        label = f"{number}. {shorten(label, _BUTTON_CHARS)}"
        if decision.blocks:
            holds = gates.holds_work(decision.meaning(number))
            label += " (holds work)" if holds else " (releases work)"
        # With the revision, a tap on an old notice is refused if its premise has been reversed.
        target = f"{link}/{number}/{decision.events}"
        actions.append(f"http, {label}, {target}, method=POST, clear=true")
    if overflow:
        actions.append(f"view, All options, {link}")
    header = "; ".join(actions)
    if header.isascii():
        return header
    return f"=?UTF-8?B?{base64.b64encode(header.encode()).decode()}?="
