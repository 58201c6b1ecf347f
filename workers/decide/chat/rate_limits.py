"""Keeps calls within a platform's rate limits, and waits for as long as a 429 asks."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, TypeVar

from decide.chat.bot import ChatError

T = TypeVar("T")

_TRIES = 3
_LONGEST_WAIT = 60.0
"""A call that would have to wait longer fails instead, so that `decide status` shows it."""
_PRUNE_ABOVE = 1000


class Rate(NamedTuple):
    calls: int
    seconds: float


class _Bucket:
    """The calls that share one limit, which go one at a time."""

    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self.finished: deque[float] = deque(maxlen=100)
        self.paused_until = 0.0

    def seconds_to_wait(self, rates: Sequence[Rate]) -> float:
        reached = (each for each in rates if len(self.finished) >= each.calls)
        free_at = [self.finished[-each.calls] + each.seconds for each in reached]
        return max([self.paused_until, *free_at]) - time.monotonic()

    @property
    def is_idle(self) -> bool:
        return not self.lock.locked() and self.seconds_to_wait([Rate(1, _LONGEST_WAIT)]) < 0


class RateLimits:
    def __init__(self) -> None:
        self._buckets: dict[str, _Bucket] = {}

    async def call_when_allowed(
        self, name: str, rates: Sequence[Rate], call: Callable[[], Awaitable[T]]
    ) -> T:
        """Makes the call as soon as the limit of this name allows."""
        if len(self._buckets) > _PRUNE_ABOVE:
            self._buckets = {
                key: bucket for key, bucket in self._buckets.items() if not bucket.is_idle
            }
        bucket = self._buckets.setdefault(name, _Bucket())
        tries = 0
        async with bucket.lock:
            while (wait := bucket.seconds_to_wait(rates)) <= _LONGEST_WAIT and tries < _TRIES:
                await asyncio.sleep(wait)
                try:
                    return await call()
                except ChatError as error:
                    if error.failure.retry_after is None:
                        raise
                    bucket.paused_until = time.monotonic() + error.failure.retry_after
                finally:
                    bucket.finished.append(time.monotonic())
                    tries += 1
        raise ChatError("its rate limit was reached", retry_after=wait)
