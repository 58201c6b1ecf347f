"""Composes the message for one notice, or a digest of several. Truncation never drops the link."""

from collections.abc import Sequence
from dataclasses import replace

from decide.delivery import digests
from decide.delivery.pacing import Notice
from decide.domain.model.decision import Decision
from decide.domain.text import auto_line, counted
from decide.domain.views import letters, notices
from decide.domain.views.letters import Block, Passage, Remark
from decide.notifier import ntfy_buttons, texts
from decide.notifier.links import Reader
from decide.notifier.styles import Full, Message, Ntfy, Sms, Style

_MAX_ROWS = 100
_OTHERS_NAMED = 5


def compose(
    batch: list[Notice], style: Style, recipient: Reader, also_open: Sequence[Decision] = ()
) -> Message:
    """One message for these notices: a digest if there are several."""
    batch = digests.in_order(batch)
    if isinstance(style, Sms):
        return Message("", texts.compose_sms(batch, style.capacity, recipient))
    if len(batch) == 1:
        message = _compose_single(batch[0].masked(), style, recipient)
    else:
        message = _compose_digest(batch, also_open, style, recipient)
    fields = {
        "event": batch[0].delivery.event if len(batch) == 1 else "digest",
        "decision_ids": ",".join(each.decision.id for each in batch),
    }
    urgent = any(each.asks and each.decision.urgency == "high" for each in batch)
    return replace(message, fields=fields, urgent=urgent)


def _link_line(notice: Notice, recipient: Reader) -> Remark:
    """Returns the best way to reach the decision: a signed link, its page, or a shell command."""
    decision = notice.decision
    verb = "reply" if notice.delivery.event == "commented" else "answer"
    if link := recipient.answer_link(decision):
        return Remark(f"{verb.capitalize()}:", link)
    if not (page := recipient.page(decision)):
        return Remark(f"decide show {decision.id}")
    return Remark(f"Sign in to {verb}:" if decision.is_open or verb == "reply" else "Open:", page)


def _compose_single(notice: Notice, style: Style, recipient: Reader) -> Message:
    decision = notice.decision
    event = notice.delivery.event
    link_line = _link_line(notice, recipient)
    is_full = isinstance(style, Full)
    title = notices.subject(decision, event) if is_full else notices.headline(decision, event)

    def fits(blocks: list[Block]) -> bool:
        return style.fits(style.render(title, blocks))

    def render(blocks: list[Block]) -> Message:
        return replace(style.render(title, blocks), link=link_line.url)

    start: list[Block] = [letters.question(decision), link_line]
    if not notice.asks:
        if decision.answer and decision.answer.authority == "auto" and event == "resolved":
            line = auto_line(decision.question, decision.answer_text or "")
            start[0] = Passage(line, style="question")
        whole = [*start, letters.news(decision, event, notice.delivery.number)]
        return render(whole if fits(whole) else letters.cut_to_fit(whole, fits))
    whole = start + letters.particulars(decision, recipient.zone, whole=True)
    if is_full:
        whole.append(Remark(f"Or in a terminal: {notices.how_to_answer(decision)}"))
    if not fits(whole):
        brief = start + letters.particulars(decision, recipient.zone, whole=False)
        return render(letters.cut_to_fit(brief, fits))
    # Answer buttons are added only here, where the whole question fits in the message.
    if isinstance(style, Ntfy) and (link := recipient.answer_link(decision)):
        return replace(render(whole), ntfy_actions=ntfy_buttons.build_header(decision, link))
    return render(whole)


def _compose_digest(
    batch: list[Notice], also_open: Sequence[Decision], style: Style, recipient: Reader
) -> Message:
    title = digests.summary(batch)
    inbox = recipient.inbox()
    rows = []
    previous_heading = None
    for notice in batch[:_MAX_ROWS]:
        rows.append(_row(notice.masked(), style, recipient))
        heading = digests.heading(notice)
        if heading != previous_heading:
            rows[-1].insert(0, Remark(f"{heading}:"))
        previous_heading = heading
    others = _list_still_open(also_open)

    def render_first(count: int) -> Message:
        blocks: list[Block] = [Remark("Inbox:", inbox) if inbox else Remark("decide list")]
        blocks += [block for row in rows[:count] for block in row]
        if left := len(batch) - count:
            blocks.append(Remark(f"… and {left:,} more"))
        return replace(style.render(title, blocks + others), link=inbox or "")

    if not style.fits(render_first(1)):
        del others[1:]
    row_count = letters.most_that_fits(len(rows), lambda count: style.fits(render_first(count)))
    return render_first(row_count)


def _list_still_open(also_open: Sequence[Decision]) -> list[Block]:
    if not also_open:
        return []
    named = (letters.row(each.with_credentials_masked()) for each in also_open[:_OTHERS_NAMED])
    more = ", among them" if len(also_open) > _OTHERS_NAMED else ""
    return [
        Remark(f"Still open from before: {counted(len(also_open), 'question')}{more}"),
        Passage("\n".join(named)),
    ]


def _row(notice: Notice, style: Style, recipient: Reader) -> list[Block]:
    decision = notice.decision
    if not notice.asks:
        return [Passage(f"{decision.id}: {letters.news_row(decision, notice.delivery.number)}")]
    if not isinstance(style, Full):
        return [Passage(letters.row(decision)), _link_line(notice, recipient)]
    return [
        Remark(f"{decision.id}: {notices.headline(decision, notice.delivery.event)}"),
        letters.question(decision),
        _link_line(notice, recipient),
        *letters.particulars(decision, recipient.zone, whole=False),
    ]
