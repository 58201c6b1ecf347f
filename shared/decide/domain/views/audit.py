"""The audit: one row of a spreadsheet for each answer and each vote."""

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
    *("status", "tool", "args_asked", "args_approved"),
)
_CELL_CHARS = 16_000
"""Excel splits a cell past 32,767 UTF-16 units over several rows, and a character may take two."""
_CACHED_CHARS = 200
_MADE_BY_THE_SERVICE = ("decision_id", "requested_at", "at")
"""Columns that differ in every row, and hold no text of a user's."""
_CUT = " [cut: `decide show` has the rest]"
_STARTS_A_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_AFTER_A_SEPARATOR = re.compile(r'(?<=[;\t])(?=[ "]*[=+@-])|(?<=\n)(?=[ "]*[=@])')
"""Where a spreadsheet that divides rows at semicolons or tabs would start a cell with a formula."""

Row = dict[str, Any]


def header() -> str:
    """The first line. Its byte order mark tells Excel that the file is UTF-8."""
    return "\ufeff" + _line(COLUMNS)


def lines(record: DecisionJson) -> Iterator[str]:
    """A line for each of a decision's votes, and for its answer unless that is their sum."""
    about = {
        "decision_id": record.id,
        "project": record.project,
        "question": record.question,
        "requested_by": ", ".join(record.requestors),
        "requested_at": record.created_at,
        "approved": record.approved,
        "status": record.status,
        "tool": record.action and record.action["tool"],
        "args_asked": record.action and record.action["args"],
    }
    rows = [_vote(record, each, "vote") for each in record.votes]
    counting = [_said(each) for each in record.votes]
    withdrawn = (each for each in record.earlier_votes if _said(each) not in counting)
    rows += [_vote(record, each, "withdrawn vote") for each in withdrawn]
    last = (record.resolved_by, record.resolved_at)
    if record.resolved_at and all(last != (each["by"], each["at"]) for each in record.votes):
        rows.append(_answer(record))
    for row in sorted(rows, key=lambda each: str(each["at"])):
        values = about | row
        yield _line(
            str(values[name]) if name in _MADE_BY_THE_SERVICE else _cell(values.get(name))
            for name in COLUMNS
        )


def _said(vote: Mapping[str, Any]) -> Row:
    """A vote without its time. Casting the same one again withdraws nothing."""
    return {**vote, "at": None}


def _answer(record: DecisionJson) -> Row:
    copied = ("on_behalf_of", "authority", "channel", "rule", "answer", "rationale")
    own = {"by": record.resolved_by, "at": record.resolved_at, "args_approved": record.args}
    return {"type": "answer", **own, **{name: record[name] for name in copied}}


def _vote(record: DecisionJson, vote: Mapping[str, Any], kind: str) -> Row:
    answer = record.options[vote["choice"] - 1]["label"] if vote["choice"] else vote["value"]
    args = None
    if record.action and vote["choice"] in record.approve:
        args = record.action["args"] if vote["args"] is None else vote["args"]
    return {**vote, "type": kind, "answer": answer, "args_approved": args}


def _cell(value: Any) -> str:
    """The value with its credentials masked, as text that no spreadsheet takes for a formula."""
    if value is None:
        return ""
    if isinstance(value, str) and len(value) <= _CACHED_CHARS:
        return _short_cell(value)
    return _defused(json_values.as_text(masked_json(value)))


@lru_cache(maxsize=4096)
def _short_cell(text: str) -> str:
    """Most cells hold one of a few names and words, and masking is what a row's time goes to."""
    return _defused(masked(text))


def _defused(text: str) -> str:
    text = printable(text)
    if len(text) > _CELL_CHARS:
        text = text[:_CELL_CHARS] + _CUT
    text = _AFTER_A_SEPARATOR.sub("'", text)
    # Some spreadsheets also obey the full-width ＝ and ＋.
    return f"'{text}" if _STARTS_A_FORMULA.match(unicodedata.normalize("NFKC", text)) else text


def _line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()
