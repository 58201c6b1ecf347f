"""One reader of the event stream, shared by every waiter and live page of a process."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from decide.domain.model import events
from decide.domain.model.decision import Decision
from decide.store.decisions import reader
from decide.store.queues import event_stream
from decide.store.server.client import Redis

_PAUSE_BETWEEN_READS = 0.01
"""Under load, this makes reads fewer and larger."""

Waiter = tuple[Callable[[Decision], bool], "asyncio.Future[Decision | None]"]


class Watcher:
    def __init__(self, client: Redis) -> None:
        self._client = client
        self._waiters: defaultdict[str, set[Waiter]] = defaultdict(set)
        self._position: str | None = None
        self._news = asyncio.Event()
        self._instructions: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self.closing = False

    async def step(self) -> None:
        """Reads the next events, and wakes the waiters of the decisions that they changed."""
        batch = None
        if self._position:
            batch = await event_stream.wait_after(self._client, self._position)
        if batch is None:  # The first read, or events were missed: check every awaited decision.
            position = await event_stream.latest_position(self._client)
            changed = set(self._waiters)
        elif batch.position == self._position:
            return
        else:
            position = batch.position
            # A decision's first event cannot end a wait, which began after it.
            changed = {event.decision_id for _, event in batch.events if event.number > 1}
            for _, event in batch.events:
                if isinstance(event.what, events.Instructed):
                    self._wake_session(event.what.session_key)
        waited_on = list(filter(self._is_awaited, changed))
        decisions = await reader.in_redis(self._client, waited_on)
        for name in waited_on:
            if name in decisions:
                self.offer(decisions[name])
            else:
                self._release_waiters(name)
        # The position advances last, so that if Redis fails above, the events are read again.
        self._position = position
        self._news.set()
        self._news = asyncio.Event()
        await asyncio.sleep(_PAUSE_BETWEEN_READS)

    def offer(self, decision: Decision) -> None:
        """Wakes each waiter whose condition this decision meets. The gateway calls it too."""
        for done, future in self._waiters.get(decision.id, ()):
            if not future.done() and done(decision):
                future.set_result(decision)

    def _is_awaited(self, decision_id: str) -> bool:
        return any(not future.done() for _, future in self._waiters.get(decision_id, ()))

    async def until(
        self,
        decision_id: str,
        done: Callable[[Decision], bool],
        seconds: float,
        gone: "asyncio.Future[None] | None" = None,
    ) -> Decision | None:
        """Returns the decision once it is `done`, the time is up or the caller is `gone`."""
        future: asyncio.Future[Decision | None] = asyncio.get_running_loop().create_future()
        waiter = (done, future)
        self._waiters[decision_id].add(waiter)
        try:
            # Subscribed first and read second, so no answer can slip between the two.
            stored = await reader.get(self._client, decision_id)
            if stored is None or done(stored) or self.closing:
                return stored
            futures: list[asyncio.Future[Any]] = [future, gone] if gone else [future]
            await asyncio.wait(futures, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            woken = future.result() if future.done() else None
            return woken or await reader.get(self._client, decision_id)
        finally:
            self._waiters[decision_id].discard(waiter)
            if not self._waiters[decision_id]:
                del self._waiters[decision_id]

    def next_instruction(self, session_key: str) -> asyncio.Event:
        """An `asyncio.Event` that is set when this session is next told something."""
        return self._instructions.setdefault(session_key, asyncio.Event())

    def _wake_session(self, session_key: str) -> None:
        if instructed := self._instructions.pop(session_key, None):
            instructed.set()

    @property
    def news(self) -> asyncio.Event:
        """An `asyncio.Event` that is set when the next event arrives."""
        return self._news

    async def news_after(self, position: str, seconds: float) -> str:
        """The event stream's position, once it is past this one or the time is up."""
        news = self._news
        if (latest := await event_stream.latest_position(self._client)) != position:
            return latest
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await news.wait()
        return await event_stream.latest_position(self._client)

    def close(self) -> None:
        """Ends every wait, so that the server can stop. Clients then retry elsewhere."""
        self.closing = True
        self._news.set()
        for name in self._waiters:
            self._release_waiters(name)
        for session_key in list(self._instructions):
            self._wake_session(session_key)

    def _release_waiters(self, decision_id: str) -> None:
        """Ends the waits for a decision. Each waiter then fetches the decision itself."""
        for _, future in self._waiters.get(decision_id, ()):
            if not future.done():
                future.set_result(None)
