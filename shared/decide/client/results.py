"""What the client's methods return."""

from typing import TypeVar

from decide.domain.views.record import DecisionJson

T = TypeVar("T")

Decision = DecisionJson
"""A decision's record: a dict whose keys are also attributes. docs/api.md describes each."""


class Rows(list[T]):
    """A list that may have been cut at a limit."""

    more = False
    """Whether the limit cut the list."""
    total: int | None = None
    """How long the whole list is, where the service knows that."""
