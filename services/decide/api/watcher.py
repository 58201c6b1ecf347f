"""One reader of the event stream, shared by every waiter and live page of a process."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from typing import Any

from decide.domain.model.decision import Decision, Event
from decide.store import keys
from decide.store.decisions import records
from decide.store.server.connection import LONGEST_BLOCK_MS, Redis

_BATCH = 500
_GATHER_FOR = 0.004
"""Under load, a rest between reads makes them fewer and larger."""

Waiter = tuple[Callable[[Decision], bool], "asyncio.Future[Decision | None]"]


class Watcher:
    def __init__(self, client: Redis) -> None:
        self._client = client
        self._waiters: defaultdict[str, set[Waiter]] = defaultdict(set)
        self._position: str | None = None
        self._news = asyncio.Event()
        self.closing = False

    async def step(self) -> None:
        if self._position is None:
            position, changed = await self.latest(), set(self._waiters)
        else:
            found = await self._client.xread(
                {keys.EVENTS: self._position}, _BATCH, LONGEST_BLOCK_MS
            )
            if not found:
                return
            position = found[0][1][-1][0]
            # A decision's first event cannot end a wait, which began after it.
            changed = {event.decision_id for _, event in _events(found[0][1]) if event.number > 1}
        waited_on = [e for e in changed if any(not w[1].done() for w in self._waiters.get(e, ()))]
        for decision in (await records.decisions_by_id(self._client, waited_on)).values():
            self.offer(decision)
        # Only now: had Redis gone away above, the same events are read again.
        self._position = position
        self._news.set()
        self._news = asyncio.Event()
        await asyncio.sleep(_GATHER_FOR)

    def offer(self, decision: Decision) -> None:
        """Wakes those who wait for this. A reply brings it sooner than the event stream does."""
        for done, future in self._waiters.get(decision.id, ()):
            if not future.done() and done(decision):
                future.set_result(decision)

    async def latest(self) -> str:
        last = await self._client.xrevrange(keys.EVENTS, count=1)
        return str(last[0][0]) if last else "0-0"

    async def until(
        self,
        decision_id: str,
        done: Callable[[Decision], bool],
        seconds: float,
        gone: "asyncio.Future[None] | None" = None,
    ) -> Decision | None:
        """The decision once `done`, or as it stands when time is up or the caller has `gone`."""
        future: asyncio.Future[Decision | None] = asyncio.get_running_loop().create_future()
        self._waiters[decision_id].add(waiter := (done, future))
        try:
            # Subscribed first and read second, so no answer can slip between the two.
            stored = await records.get(self._client, Decision, decision_id)
            if stored is None or done(stored) or self.closing:
                return stored
            either: list[asyncio.Future[Any]] = [future, gone] if gone else [future]
            await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            woken = future.result() if future.done() else None
            return woken or await records.get(self._client, Decision, decision_id)
        finally:
            self._waiters[decision_id].discard(waiter)
            if not self._waiters[decision_id]:
                del self._waiters[decision_id]

    async def follow(self, after: str, quiet: float) -> AsyncIterator[list[tuple[str, Event]]]:
        """Batches of events after an ID, and an empty one after each quiet spell."""
        while not self.closing:
            news = self._news
            if rows := await self._client.xrange(keys.EVENTS, f"({after}", "+", _BATCH):
                after = rows[-1][0]
                yield _events(rows)
                continue
            try:
                async with asyncio.timeout(quiet):
                    await news.wait()
            except TimeoutError:
                yield []

    def close(self) -> None:
        """Lets every waiter go, so that the server can stop. Clients call again elsewhere."""
        self.closing = True
        self._news.set()
        for waiters in self._waiters.values():
            for _, future in waiters:
                if not future.done():
                    future.set_result(None)


def _events(rows: list[tuple[str, dict[str, str]]]) -> list[tuple[str, Event]]:
    found = []
    for entry_id, fields in rows:
        with contextlib.suppress(KeyError, ValueError):  # The notifier dead-letters these.
            found.append((entry_id, Event.model_validate_json(fields["json"])))
    return found
