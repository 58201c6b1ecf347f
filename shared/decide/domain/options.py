"""How people write an option, and how they name the one they choose."""

import re
from collections.abc import Sequence
from typing import Any

from decide.domain.errors import BadInput
from decide.domain.text import folded, shorten

# Only a colon before white space divides, so "9:30" and "https://a.example" stay whole.
_DIVIDER = re.compile(r":(?:\s|$)")


def split(option: str) -> tuple[str, str]:
    """The label and description in `Label: Description`."""
    label, *rest = _DIVIDER.split(option, maxsplit=1)
    return label.strip(), "".join(rest).strip()


def as_fields(option: Any) -> Any:
    """An option that was written as text, as a mapping."""
    if isinstance(option, str):
        return dict(zip(("label", "description"), split(option), strict=True))
    return option


def position(choice: int | str, labels: Sequence[str], what: str = "Choice") -> int:
    """The option, counted from 1, that a position or a label names. A number is a position."""
    wanted = folded(str(choice))
    if re.fullmatch(r"[-+]?\d{1,20}", wanted):
        if 1 <= int(wanted) <= len(labels):
            return int(wanted)
        raise BadInput(f"{what} {wanted} is out of range. A number is a position: {_menu(labels)}.")
    for number, label in enumerate(labels, 1):
        if folded(label) == wanted:
            return number
    raise BadInput(
        f"{what} {shorten(str(choice), 60)!r} is not an option. Give one of: {_menu(labels)}."
    )


def _menu(labels: Sequence[str]) -> str:
    return ", ".join(f"{n} ({shorten(label, 40)})" for n, label in enumerate(labels, 1))
