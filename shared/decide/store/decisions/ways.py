"""Which members of which indexes a read wants. Redis and the archive each follow the same way."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Span(NamedTuple):
    """A range of members and its direction. `[a` takes `a` in, `(a` leaves it out."""

    low: str = "-"
    high: str = "+"
    newest: bool = False

    @property
    def is_whole(self) -> bool:
        return (self.low, self.high) == ("-", "+")

    def after(self, member: str) -> "Span":
        """What is left once this member has been read."""
        return self._replace(high=f"({member}") if self.newest else self._replace(low=f"({member}")

    def up_to(self, member: str) -> "Span":
        return self._replace(low=f"[{member}") if self.newest else self._replace(high=f"[{member}")

    def in_order(self, members: Iterable[str]) -> list[str]:
        return sorted(set(members), reverse=self.newest)

    def reaches(self, member: str, last: str) -> bool:
        """Whether a read that has got to `last` has passed this member, or is on it."""
        return member >= last if self.newest else member <= last


@dataclass
class Way:
    """How to find the members that several indexes share."""

    sources: list[str]
    """The indexes that are merged."""
    filters: list[str] = field(default_factory=list)
    """The indexes that must hold a member too."""
    hidden: list[str] = field(default_factory=list)
    """The indexes that must not hold it."""
    own: list[str] = field(default_factory=list)
    """The indexes of what the caller asked in hidden projects. Those members are found too."""

    @property
    def is_plain(self) -> bool:
        """Whether it finds every member of its sources."""
        return not (self.filters or self.hidden)
