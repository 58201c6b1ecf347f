"""The audit export: a CSV row for each answer and each vote, safe to open in a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from decide.domain import json_values
from decide.domain.masking import masked, masked_json
from decide.domain.text import printable
from decide.domain.views.record import DecisionJson

COLUMNS = (
    *("decision_id", "project", "question", "requested_by", "requested_at", "type", "by"),
    *("on_behalf_of", "at", "authority", "channel", "rule", "answer", "rationale", "approved"),
    *("status", "tool", "args_asked", "args_approved", "policy"),
)
_CELL_CHARS = 16_000
"""Excel splits a cell past 32,767 UTF-16 units over several rows, and a character may take two."""
_CACHED_CHARS = 200
_MADE_BY_THE_SERVICE = ("decision_id", "requested_at", "at")
"""Columns that differ in every row, and hold no text of a user's."""
_TRUNCATION_NOTE = " [cut: `decide show` has the rest]"
_STARTS_A_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_AFTER_A_SEPARATOR = re.compile(r'(?<=[;\t])(?=[ "]*[=+@-])|(?<=\n)(?=[ "]*[=@])')
"""Where a spreadsheet that divides rows at semicolons or tabs would start a cell with a formula."""

Row = dict[str, Any]


def header() -> str:
    """The first line. Its byte order mark tells Excel that the file is UTF-8."""
    return "\ufeff" + _csv_line(COLUMNS)


def lines(record: DecisionJson) -> Iterator[str]:
    """Yields a CSV line for each vote, and one for the answer unless the votes produced it."""
    about = {
        "decision_id": record.id,
        "project": record.project,
        "question": record.question,
        "requested_by": ", ".join(record.requestors),
        "requested_at": record.created_at,
        "approved": record.approved,
        "status": record.status,
        "tool": record.action and record.action["tool"],
        "args_asked": _args_at(record, record.created_at),
        "policy": record.policy,
    }
    rows = [_vote_row(record, each, "vote") for each in record.votes]
    counting = [_without_time(each) for each in record.votes]
    withdrawn = (each for each in record.earlier_votes if _without_time(each) not in counting)
    rows += [_vote_row(record, each, "withdrawn vote") for each in withdrawn]
    if edit := record.edit:
        rows.append({**edit, "type": "edit", "args_approved": edit["args"]})
    last = (record.resolved_by, record.resolved_at)
    if record.resolved_at and all(last != (each["by"], each["at"]) for each in record.votes):
        rows.append(_answer_row(record))
    for row in sorted(rows, key=lambda each: str(each["at"])):
        values = about | row
        yield _csv_line(
            str(values[name]) if name in _MADE_BY_THE_SERVICE else _format_cell(values.get(name))
            for name in COLUMNS
        )


def _without_time(vote: Mapping[str, Any]) -> Row:
    """A vote without its time. Casting the same one again withdraws nothing."""
    return {**vote, "at": None}


def _answer_row(record: DecisionJson) -> Row:
    copied = ("on_behalf_of", "authority", "channel", "rule", "answer", "rationale")
    own = {"by": record.resolved_by, "at": record.resolved_at, "args_approved": record.args}
    return {"type": "answer", **own, **{name: record[name] for name in copied}}


def _vote_row(record: DecisionJson, vote: Mapping[str, Any], kind: str) -> Row:
    answer = record.options[vote["choice"] - 1]["label"] if vote["choice"] else vote["value"]
    args = None
    if record.action and vote["choice"] in record.approve:
        args = _args_at(record, vote["at"]) if vote["args"] is None else vote["args"]
    return {**vote, "type": kind, "answer": answer, "args_approved": args}


def _args_at(record: DecisionJson, moment: str) -> dict[str, Any] | None:
    """What a plain approval at that moment was for. A pending call may have been edited since."""
    if record.edit and moment <= record.edit["at"]:
        return record.edit["asked_args"]
    return record.action["args"] if record.action else None


def _format_cell(value: Any) -> str:
    """The value with its credentials masked, as text that no spreadsheet takes for a formula."""
    if value is None:
        return ""
    if isinstance(value, str) and len(value) <= _CACHED_CHARS:
        return _format_short_cell(value)
    return _escape_formulas(json_values.as_text(masked_json(value)))


@lru_cache(maxsize=4096)
def _format_short_cell(text: str) -> str:
    """Cached, since most cells repeat a few names and masking is the slowest step."""
    return _escape_formulas(masked(text))


def _escape_formulas(text: str) -> str:
    """Truncates the text, and puts `'` wherever a formula such as `=SUM(A1)` could start."""
    text = printable(text)
    if len(text) > _CELL_CHARS:
        text = text[:_CELL_CHARS] + _TRUNCATION_NOTE
    text = _AFTER_A_SEPARATOR.sub("'", text)
    # Some spreadsheets also obey the full-width ＝ and ＋.
    return f"'{text}" if _STARTS_A_FORMULA.match(unicodedata.normalize("NFKC", text)) else text


def _csv_line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()
