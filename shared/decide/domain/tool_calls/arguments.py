"""One argument of a command or a tool, as far as it can be known without running anything."""

from typing import NamedTuple

from decide.domain.tool_calls.findings import NO_POSITION

HARMLESS_WORD = "…"
"""Stands for output that is known to be one harmless word, such as a commit's ID or a date."""


class Argument(NamedTuple):
    text: str
    """The value, or the source text (like `$name`) if `known` is false."""
    known: bool = True
    is_glob: bool = False
    may_split: bool = False
    """Whether a value that is not known could make several arguments."""
    position: int = NO_POSITION
    """Its index among the words of its command. `judge_command` sets it."""
