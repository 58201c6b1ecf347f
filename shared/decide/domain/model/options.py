"""Parses options (`Label: Description`), and finds the option that a person's choice names."""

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
    """Turns an option that was written as text into a mapping, and leaves any other as it is."""
    if isinstance(option, str):
        return dict(zip(("label", "description"), split(option), strict=True))
    return option


def position(choice: int | str, labels: Sequence[str], what: str = "Choice") -> int:
    """The option, counted from 1, that a choice names.

    An integer is a position. Text is a position or a label, and is refused if it could be both:
    `position:3` and `label:3` say which.
    """
    wanted = folded(str(choice))
    by_label = {folded(label): number for number, label in enumerate(labels, 1)}
    if isinstance(choice, int) or re.fullmatch(r"position: ?\d{1,20}", wanted):
        return _check_range(int(wanted.removeprefix("position:")), labels, what)
    if wanted.startswith("label:") and (named := by_label.get(wanted[len("label:") :].strip())):
        return named
    named = by_label.get(wanted)
    if not re.fullmatch(r"[-+]?\d{1,20}", wanted):
        if named:
            return named
        raise BadInput(
            f"{what} {shorten(choice, 60)!r} is not an option. Give one of: {_menu(labels)}."
        )
    number = int(wanted)
    if named and named != number and 1 <= number <= len(labels):
        raise BadInput(
            f"{what} {wanted} is ambiguous. Write label:{wanted} for the option called {wanted}, "
            f"or position:{number} for the one at that place, {shorten(labels[number - 1], 40)!r}."
        )
    return named or _check_range(number, labels, what)


def _check_range(number: int, labels: Sequence[str], what: str) -> int:
    if not 1 <= number <= len(labels):
        raise BadInput(f"{what} {number} is out of range. A number is a position: {_menu(labels)}.")
    return number


def _menu(labels: Sequence[str]) -> str:
    return ", ".join(f"{n} ({shorten(label, 40)})" for n, label in enumerate(labels, 1))


def are_the_same(labels: Sequence[str], others: Sequence[str]) -> bool:
    """Whether both have the same distinct labels, in any order. A redaction can break that."""
    own = sorted(map(folded, labels))
    return own == sorted(map(folded, others)) and len(set(own)) == len(own)
