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
"""Asked to wait for longer, a call fails, so that the wait shows in `decide status`."""
_FORGET_PAST = 1000


class Rate(NamedTuple):
    calls: int
    seconds: float


class _Line:
    """The calls that share one limit, which go one at a time."""

    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self.finished: deque[float] = deque(maxlen=100)
        self.paused_until = 0.0

    def wait(self, rates: Sequence[Rate]) -> float:
        full = (each for each in rates if len(self.finished) >= each.calls)
        free_at = [self.finished[-each.calls] + each.seconds for each in full]
        return max([self.paused_until, *free_at]) - time.monotonic()

    @property
    def is_idle(self) -> bool:
        return not self.lock.locked() and self.wait([Rate(1, _LONGEST_WAIT)]) < 0


class RateLimits:
    def __init__(self) -> None:
        self._lines: dict[str, _Line] = {}

    async def within(self, name: str, rates: Sequence[Rate], call: Callable[[], Awaitable[T]]) -> T:
        """Makes the call as soon as the limit of this name allows."""
        if len(self._lines) > _FORGET_PAST:
            self._lines = {key: line for key, line in self._lines.items() if not line.is_idle}
        line = self._lines.setdefault(name, _Line())
        tries = 0
        async with line.lock:
            while (wait := line.wait(rates)) <= _LONGEST_WAIT and tries < _TRIES:
                await asyncio.sleep(wait)
                try:
                    return await call()
                except ChatError as error:
                    if error.failure.retry_after is None:
                        raise
                    line.paused_until = time.monotonic() + error.failure.retry_after
                finally:
                    line.finished.append(time.monotonic())
                    tries += 1
        raise ChatError("its rate limit was reached", retry_after=wait)
