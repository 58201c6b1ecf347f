"""Finds the questions that were asked `while_waiting`, and for which nobody waits any more.

The API does this, and not the scheduler, because an agent can wait only while an API is up. Time
during which this process or Redis was away is therefore never held against an agent.
"""

import time

from decide.domain.handlers.abandonment import Abandon
from decide.store.decisions import reader
from decide.store.notices.waiters import Waiters
from decide.store.operations import heartbeats
from decide.store.queues import commands
from decide.store.server.client import Redis

LOOK_EVERY = 1.0
_LOOKS_MISSED = 4


class Abandoned:
    def __init__(self, client: Redis, waiters: Waiters) -> None:
        self._client = client
        self._waiters = waiters
        self._missed: dict[str, int] = {}
        """For each question, how many looks in a row have found no agent waiting."""

    async def step(self) -> None:
        earlier = self._missed
        self._missed = {}  # If Redis fails below, the counts start again.
        ids = await reader.asked_while_waiting(self._client)
        seen = await self._waiters.of(ids, time.time())
        missed = {each: earlier.get(each, 0) + 1 for each in ids if not seen[each].waiting}
        gone = [each for each, looks in missed.items() if looks >= _LOOKS_MISSED]
        # With no worker, the command would be applied later, when the agent may be back.
        if gone and await heartbeats.alive(self._client, "beads"):
            await commands.send_as_service(self._client, (Abandon(decision_id=e) for e in gone))
        self._missed = {each: looks % _LOOKS_MISSED for each, looks in missed.items()}
