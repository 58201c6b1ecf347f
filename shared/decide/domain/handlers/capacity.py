"""Refuses new questions when Redis is nearly full, so that there is room left for answers."""

from collections import Counter
from dataclasses import dataclass, field

from decide.domain.errors import Overloaded

# Fractions of Redis's `maxmemory`.
TIGHT = 0.75  # From here, agents with `FAIR_SHARE` pending questions are refused.
FULL = 0.9  # From here, every new question is refused.
_EXHAUSTED = 0.98  # From here, there is no room for answers either.
FAIR_SHARE = 100
"""Pending questions past which an agent is the first to be refused, once memory is tight."""


@dataclass(frozen=True)
class Capacity:
    memory: float = 0
    """The fraction of `maxmemory` in use."""
    disk_full: bool = False
    pending: Counter[str] = field(default_factory=Counter)
    """How many questions are pending for each of the agents that are asking now."""
    pending_limit: int | None = None
    """The most pending questions that one agent may have, however much memory is free."""

    @property
    def is_tight(self) -> bool:
        return self.memory >= TIGHT

    @property
    def takes_answers(self) -> bool:
        return self.memory < _EXHAUSTED

    def shortage(self) -> str | None:
        if self.disk_full:
            return "Redis is running out of disk"
        if self.memory >= FULL:
            return f"Redis is using {self.memory:.0%} of its memory limit"
        return None

    def must_not_be_short(self) -> None:
        if cause := self.shortage():
            raise Overloaded(f"{cause}, so nothing new is taken. Answers still are.")

    def must_have_room(self, sender: str) -> None:
        self.must_not_be_short()
        pending = self.pending[sender]
        if self.pending_limit is not None and pending >= self.pending_limit:
            raise Overloaded(
                f"{sender} has reached its limit of {self.pending_limit:,} pending questions. "
                "Wait for answers, or cancel some."
            )
        if self.is_tight and pending >= FAIR_SHARE:
            raise Overloaded(
                f"{sender} has {pending:,} pending questions, and Redis is short of memory."
            )
