"""The filter of an archive query, and the sort key that orders decisions by time."""

from collections.abc import Sequence
from dataclasses import dataclass

SLOTS = 1024
"""A decision's unique `sort_key` is the microsecond of its last change times `SLOTS`, plus a slot
that tells apart the decisions which changed in the same microsecond."""


def first_sort_key(moment: float) -> int:
    """The lowest sort key that a decision which changed at this time can have."""
    return min(max(round(moment * 1e6), 0) * SLOTS, 2**63 - SLOTS)


@dataclass(frozen=True)
class Filter:
    """A decision matches if it meets every condition that is set."""

    status: str | None = None
    project: str | None = None
    except_projects: Sequence[str] = ()
    urgency: str | None = None
    origin: str | None = None
    authority: str | None = None
    is_unlisted: bool | None = False
    is_open: bool | None = None
    is_routine: bool | None = None
    is_defaulted: bool | None = None
    """Whether a deadline or a precedent answered it."""
    needs_review: bool | None = None
    """Whether it was tracked in a conversation, stands, and no person has marked it."""
    blocks_work: bool | None = None
    holds_work: bool | None = None
    blocker: str | None = None
    rule: str | None = None
    policy: str | None = None
    session: str | None = None
    """The key of a session."""
    repeat_key: str | None = None
    """Matches only the calls with this key that were rejected, or followed a rejection."""
    labels: Sequence[str] = ()
    requestors: Sequence[str] = ()
    """Here and in the next two, any one of the names will do, in any case."""
    resolvers: Sequence[str] = ()
    assignees: Sequence[str] = ()
    words: Sequence[str] = ()
    """Folded words, each of which must be somewhere in its text."""
    since: float | None = None
    until: float | None = None


ANSWERED = Filter(status="resolved", origin="requested", is_routine=False)
"""The answers that stand, and are worth remembering."""
