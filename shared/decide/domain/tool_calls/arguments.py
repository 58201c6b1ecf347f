"""One argument of a command or a tool, as far as its text tells."""

from typing import NamedTuple

from decide.domain.tool_calls.findings import NO_WORD

SOME_WORD = "…"
"""Stands for output that is known to be one harmless word, such as a commit's ID or a date."""


class Argument(NamedTuple):
    text: str
    """Where a value is not known, this has what was written in its place."""
    known: bool = True
    is_glob: bool = False
    may_split: bool = False
    """Whether a value that is not known could make several arguments."""
    position: int = NO_WORD
    """Its place among the words of its command, once that is judged."""
