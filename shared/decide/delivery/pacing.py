"""Decides which of a contact's owed notices go out now, and what becomes of one that fails."""

from dataclasses import dataclass, field

from decide.domain.limits import DAY
from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery

FIRST_RETRY = 2.0
LONGEST_RETRY = 300.0
GIVE_UP_AFTER = DAY


@dataclass(frozen=True)
class Notice:
    delivery: Delivery
    decision: Decision

    @property
    def asks(self) -> bool:
        return self.delivery.asks

    def masked(self) -> "Notice":
        """A copy that may leave the service."""
        return Notice(self.delivery, self.decision.with_credentials_masked())

    @property
    def place_in_line(self) -> tuple[float, float, int]:
        """Sorts notices by when they were queued, and then by the age of their question."""
        return self.delivery.owed_at, self.decision.created_at, self.delivery.number


@dataclass(frozen=True)
class Failure:
    """Why an attempt to send did not reach everyone."""

    cause: str
    is_final: bool = False
    """Whether trying again cannot help, until someone mends the channel."""
    retry_after: float | None = None
    """The seconds for which the server asked to be left alone."""
    reached: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()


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
    # What some of a channel's recipients have had already is not mixed with what they have not.
    turn.send = [each for each in turn.send if each.delivery.reached == first.reached]
    return turn


def after_attempt(
    delivery: Delivery, failure: Failure | None, now: float
) -> tuple[Delivery, float]:
    """The delivery as it now stands, and when to try it again if it is still owed."""
    tried = delivery.but(attempts=delivery.attempts + 1, at=now, reached=(), refused=())
    if failure is None:
        return tried.but(state="sent", error=None), now
    if failure.is_final and failure.reached:
        return tried.but(state="sent", error=f"for some recipients, {failure.cause}"), now
    since = delivery.first_failed_at or now
    failed = tried.but(
        state="failed" if failure.is_final or now - since >= GIVE_UP_AFTER else "owed",
        first_failed_at=since,
        error=failure.cause,
        reached=failure.reached,
        refused=failure.refused,
    )
    backoff = min(FIRST_RETRY * 2 ** min(delivery.attempts, 20), LONGEST_RETRY)
    return failed, now + (_asked_for(failure) or backoff)


def _asked_for(failure: Failure) -> float:
    seconds = failure.retry_after or 0
    return min(seconds, GIVE_UP_AFTER) if seconds > 0 else 0


def pause_after(failure: Failure | None, group_wait: float) -> float:
    """For how long nothing more is sent to a contact, however many notices arrive."""
    if failure is None:
        return group_wait
    return _asked_for(failure) or min(group_wait, FIRST_RETRY)
