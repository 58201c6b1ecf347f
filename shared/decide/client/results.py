"""What the client's methods return."""

from dataclasses import dataclass
from typing import Any, TypeVar

from decide.domain.views.record import DecisionJson

T = TypeVar("T")

Decision = DecisionJson
"""A decision's record: a dict whose keys are also attributes. The API page describes each."""


@dataclass(frozen=True)
class Approval:
    """The outcome of asking for a tool call's approval. It is truthy only if approved."""

    approved: bool
    args: dict[str, Any] | None
    """The arguments to run the tool with, which they may have edited. None unless approved."""
    reason: str
    """Why it was not approved, in words for the model. After an approval, any rationale."""
    decision: Decision | None

    def __bool__(self) -> bool:
        return self.approved


class Rows(list[T]):
    """A list that may have been cut at a limit."""

    more = False
    """Whether the limit cut the list."""
    total: int | None = None
    """How long the whole list is, where the service knows that."""
