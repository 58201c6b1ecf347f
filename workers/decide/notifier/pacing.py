"""Decides which of a contact's owed notices go out now, and what becomes of one that fails."""

from dataclasses import dataclass, field

from decide.domain.limits import DAY
from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery

FIRST_RETRY, LONGEST_RETRY = 2.0, 300.0
GIVE_UP_AFTER = DAY


@dataclass(frozen=True)
class Notice:
    delivery: Delivery
    decision: Decision

    @property
    def asks(self) -> bool:
        return self.delivery.asks

    @property
    def place_in_line(self) -> tuple[float, float, int]:
        """Sorts notices by when they were queued, and then by the age of their question."""
        return self.delivery.owed_at, self.decision.created_at, self.delivery.number


@dataclass
class Turn:
    send: list[Notice] = field(default_factory=list)
    """What goes out now, as one message."""
    hold: list[Notice] = field(default_factory=list)
    """What waits for the end of quiet hours."""
    drop: list[Notice] = field(default_factory=list)
    """Questions that can no longer be answered."""


def take_turn(
    owed: list[Notice], *, quiet: bool, group_wait: float, last_sent: float | None, now: float
) -> Turn:
    turn = Turn()
    for notice in sorted(owed, key=lambda each: each.place_in_line):
        if notice.asks and not notice.decision.is_open:
            turn.drop.append(notice)
        elif quiet and notice.decision.urgency != "high":
            turn.hold.append(notice)
        else:
            turn.send.append(notice)
    if not turn.send:
        return turn
    first = turn.send[0].delivery
    # A backlog (after quiet hours, failures or downtime) is one digest. Otherwise the first notice
    # after a quiet spell goes alone, and those on its heels wait to be gathered with any others.
    after_a_lull = last_sent is None or first.owed_at - last_sent > group_wait
    fresh = now - first.owed_at < group_wait and not first.attempts and not first.held
    if group_wait == 0 or (after_a_lull and fresh):
        del turn.send[1:]
    return turn


def after_failure(delivery: Delivery, error: str, now: float) -> tuple[Delivery, float]:
    """The delivery as it now stands, and when to try it again if it is still owed."""
    since = delivery.first_failed_at or now
    failed = delivery.but(
        state="failed" if now - since >= GIVE_UP_AFTER else "owed",
        attempts=delivery.attempts + 1,
        first_failed_at=since,
        at=now,
        error=error,
    )
    return failed, now + min(FIRST_RETRY * 2 ** min(delivery.attempts, 20), LONGEST_RETRY)
