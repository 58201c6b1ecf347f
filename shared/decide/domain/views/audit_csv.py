"""The audit as CSV, with a row for each entry. It is safe to open in a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from decide.domain import json_values
from decide.domain.masking import masked, masked_json
from decide.domain.model.decision import Decision
from decide.domain.text import printable
from decide.domain.times import iso
from decide.domain.views import audit
from decide.domain.views.schemas import AuditEntryJson

COLUMNS = (
    *("decision_id", "project", "question", "requested_by", "requested_at", "type", "by"),
    *("on_behalf_of", "at", "authority", "channel", "rule", "answer", "rationale", "approved"),
    *("status", "tool", "args_asked", "args_approved", "policy", "supersedes"),
    *("superseded_by", "detail", "history_head"),
)
_CELL_CHARS = 16_000
"""Excel splits a cell past 32,767 UTF-16 units over several rows, and a character may take two."""
_CACHED_CHARS = 200
_TRUNCATION_NOTE = " [cut: `decide show` has the rest]"
_STARTS_A_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_AFTER_A_SEPARATOR = re.compile(r'(?<=[;\t])(?=[ "]*[=+@-])|(?<=\n)(?=[ "]*[=@])')
"""Where a spreadsheet that divides rows at semicolons or tabs would start a cell with a formula."""


def header() -> str:
    """The first line. Its byte order mark tells Excel that the file is UTF-8."""
    return "\ufeff" + _csv_line(COLUMNS)


def lines(
    decision: Decision, entries: Iterable[AuditEntryJson], history_head: str
) -> Iterator[str]:
    """`history_head` is the last link of the history's hash chain as the export began."""
    about = {
        "project": decision.place.project,
        "question": decision.question,
        "requested_by": ", ".join(dict.fromkeys(asker.name for asker in decision.requestors)),
        "approved": decision.approved,
        "status": decision.status,
        "tool": decision.action and decision.action.tool,
        "args_asked": audit.args_at(decision, decision.created_at),
        "policy": decision.policy and decision.policy.name,
    }
    cells = {name: _format_cell(value) for name, value in about.items()}
    # These hold no text of a user's.
    cells["decision_id"] = decision.id
    cells["requested_at"] = iso(decision.created_at)
    cells["supersedes"] = decision.lineage.supersedes or ""
    cells["superseded_by"] = decision.lineage.superseded_by or ""
    cells["history_head"] = history_head
    for entry in entries:
        own = {name: _format_cell(value) for name, value in entry.items() if name != "at"}
        row = cells | own | {"at": entry["at"]}
        yield _csv_line(row.get(name, "") for name in COLUMNS)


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
