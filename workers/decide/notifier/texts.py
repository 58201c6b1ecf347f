"""Writes an SMS: one line that ends in its link."""

from datetime import datetime

from decide.delivery import digests
from decide.delivery.pacing import Notice
from decide.domain.limits import DAY
from decide.domain.model.decision import ID_PREFIX
from decide.domain.text import one_line
from decide.domain.views import calls, letters
from decide.notifier.links import Reader

_LABEL_CHARS = 20
_OUTCOME_CHARS = 40


def compose_sms(batch: list[Notice], length: int, recipient: Reader) -> str:
    if len(batch) > 1:
        text = digests.summary(batch)
        end = recipient.inbox() or "decide list"
    else:
        notice = batch[0].masked()
        decision = notice.decision
        text = _question(notice) if notice.asks else _news(notice)
        end = recipient.answer_link(decision) or recipient.page(decision) or decision.id
        if len(with_default := f"{_describe_default(notice, recipient)} {end}".lstrip()) <= length:
            end = with_default
    return f"{_truncate(text, length - len(end) - 1)} {end}".lstrip()


def _truncate(text: str, room: int) -> str:
    if len(line := one_line(text)) <= room:
        return line
    # Three dots, because one character outside GSM's alphabet triples the cost of the message.
    return f"{line[: room - 3].rstrip()}..." if room > 3 else ""


def _question(notice: Notice) -> str:
    decision = notice.decision
    prefix = "Reminder: " if notice.delivery.event == "reminded" else ""
    if decision.kind == "destructive":
        prefix += "DESTRUCTIVE: "
    if decision.lineage.reverses:
        prefix += "Reversal proposed: "
    options = f" ({' / '.join(decision.option_labels)})" if decision.options else ""
    return f"{prefix}{calls.question_of(decision)}{options}"


def _describe_default(notice: Notice, recipient: Reader) -> str:
    """Says which option is chosen by default at the deadline, and when. Empty if there is none."""
    decision = notice.decision
    if not (notice.asks and decision.timing.deadline and decision.default_label):
        return ""
    due = datetime.fromtimestamp(decision.timing.deadline).astimezone(recipient.zone)
    is_soon = decision.timing.deadline - notice.delivery.owed_at < DAY / 2
    day = "" if is_soon else f"{due.day} {due:%b} "
    label = _truncate(decision.default_label, _LABEL_CHARS)
    return f"{label} is chosen {day}{due:%H:%M %Z}."


def _news(notice: Notice) -> str:
    decision = notice.decision
    if decision.origin == "notice":
        return letters.news_row(decision, notice.delivery.number)
    outcome = _truncate(letters.outcome(decision, notice.delivery.number), _OUTCOME_CHARS)
    prefix = "[auto] " if digests.heading(notice) == digests.AUTOMATIC else ""
    return f"{prefix}{decision.id.removeprefix(ID_PREFIX)} {outcome}: {decision.question}"
