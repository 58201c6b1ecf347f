"""Decides which queued notices go to a recipient now, and when to retry one that failed.

A notice is a message about a decision, and "owed" means queued. `group_wait` is the number of
seconds for which notices are collected into one message, a digest.
"""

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
        """Whether it asks for an answer, as opposed to reporting news."""
        return self.delivery.asks

    def masked(self) -> "Notice":
        """A copy with credentials masked, for sending to an external channel."""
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
    """The seconds that the server asked us to wait before retrying."""
    reached: tuple[str, ...] = ()
    """Hashes of the addresses that did receive the message."""
    refused: tuple[str, ...] = ()
    """Hashes of the addresses that the server rejected permanently."""


@dataclass
class Turn:
    """One recipient's queued notices, split by what to do with them now."""

    send: list[Notice] = field(default_factory=list)
    """What goes out now, as one message."""
    hold: list[Notice] = field(default_factory=list)
    """What waits for the end of quiet hours."""
    drop: list[Notice] = field(default_factory=list)
    """Questions that can no longer be answered."""


def take_turn(
    owed: list[Notice], *, quiet: bool, group_wait: float, last_sent: float | None, now: float
) -> Turn:
    """Splits the queue. `quiet` is whether the recipient is in quiet hours."""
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
    # A backlog (after quiet hours, failures or downtime) goes as one digest. But the first notice
    # after an idle period goes alone and at once, and later ones wait for the next digest.
    after_idle_period = last_sent is None or first.owed_at - last_sent > group_wait
    fresh = now - first.owed_at < group_wait and not first.attempts and not first.held
    if group_wait == 0 or (after_idle_period and fresh):
        del turn.send[1:]
    # After a partial failure, combine only notices that have reached the same addresses.
    turn.send = [each for each in turn.send if each.delivery.reached == first.reached]
    return turn


def after_attempt(
    delivery: Delivery, failure: Failure | None, now: float
) -> tuple[Delivery, float]:
    """Returns the updated delivery, and the time of its retry if it is still queued."""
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
    return failed, now + (_server_retry_delay(failure) or backoff)


def _server_retry_delay(failure: Failure) -> float:
    seconds = failure.retry_after or 0
    return min(seconds, GIVE_UP_AFTER) if seconds > 0 else 0


def pause_after(failure: Failure | None, group_wait: float) -> float:
    """For how long nothing more is sent to a contact, however many notices arrive."""
    if failure is None:
        return group_wait
    return _server_retry_delay(failure) or min(group_wait, FIRST_RETRY)
