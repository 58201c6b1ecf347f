"""Writes an SMS: one line that ends in its link."""

from datetime import datetime

from decide.delivery import digests
from decide.delivery.pacing import Notice
from decide.domain.limits import DAY
from decide.domain.model.decision import ID_PREFIX
from decide.domain.text import one_line
from decide.domain.views import letters
from decide.notifier.links import Reader

_LABEL_CHARS = 20
_OUTCOME_CHARS = 40


def sms(batch: list[Notice], length: int, reader: Reader) -> str:
    if len(batch) > 1:
        text = digests.summary(batch)
        end = reader.inbox() or "decide list"
    else:
        notice = batch[0].masked()
        decision = notice.decision
        text = _question(notice) if notice.asks else _news(notice)
        end = reader.answer_link(decision) or reader.page(decision) or decision.id
        if len(with_default := f"{_default(notice, reader)} {end}".lstrip()) <= length:
            end = with_default
    return f"{_cut(text, length - len(end) - 1)} {end}".lstrip()


def _cut(text: str, room: int) -> str:
    if len(line := one_line(text)) <= room:
        return line
    # Three dots, because one character outside GSM's alphabet triples the cost of the message.
    return f"{line[: room - 3].rstrip()}..." if room > 3 else ""


def _question(notice: Notice) -> str:
    decision = notice.decision
    mark = "Reminder: " if notice.delivery.event == "reminded" else ""
    if decision.kind == "destructive":
        mark += "DESTRUCTIVE: "
    if decision.lineage.reverses:
        mark += "Reversal proposed: "
    options = f" ({' / '.join(decision.option_labels)})" if decision.options else ""
    return f"{mark}{decision.question}{options}"


def _default(notice: Notice, reader: Reader) -> str:
    """What the deadline will choose, and when."""
    decision = notice.decision
    if not (notice.asks and decision.timing.deadline and decision.default_label):
        return ""
    due = datetime.fromtimestamp(decision.timing.deadline).astimezone(reader.zone)
    day = (
        ""
        if decision.timing.deadline - notice.delivery.owed_at < DAY / 2
        else f"{due.day} {due:%b} "
    )
    label = _cut(decision.default_label, _LABEL_CHARS)
    return f"{label} is chosen {day}{due:%H:%M %Z}."


def _news(notice: Notice) -> str:
    decision = notice.decision
    outcome = _cut(letters.outcome(decision, notice.delivery.number), _OUTCOME_CHARS)
    mark = "[auto] " if digests.heading(notice) == digests.AUTOMATIC else ""
    return f"{mark}{decision.id.removeprefix(ID_PREFIX)} {outcome}: {decision.question}"
