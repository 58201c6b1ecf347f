"""Cancels the questions that were asked `while_waiting`, once no agent waits for them any more.

The API does this, and not the scheduler, because an agent can wait only while an API is up. An
outage of this process or of Redis is therefore never counted against an agent.
"""

import time

from decide.domain.handlers.abandonment import Abandon
from decide.store.decisions import reader
from decide.store.notices.waiters import Waiters
from decide.store.operations import heartbeats
from decide.store.queues import commands
from decide.store.server.client import Redis

LOOK_EVERY = 1.0
_MAX_MISSED_POLLS = 4


class Abandoned:
    def __init__(self, client: Redis, waiters: Waiters) -> None:
        self._client = client
        self._waiters = waiters
        self._missed: dict[str, int] = {}
        """For each question, how many polls in a row have found no agent waiting."""

    async def step(self) -> None:
        earlier = self._missed
        self._missed = {}  # If Redis fails below, the counts start again.
        ids = await reader.asked_while_waiting(self._client)
        attention = await self._waiters.of(ids, time.time())
        missed = {
            decision_id: earlier.get(decision_id, 0) + 1
            for decision_id in ids
            if not attention[decision_id].waiting
        }
        abandoned = [
            decision_id for decision_id, polls in missed.items() if polls >= _MAX_MISSED_POLLS
        ]
        # With no worker, the command would be applied later, when the agent may be back.
        if abandoned and await heartbeats.alive(self._client, "beads"):
            cancellations = (Abandon(decision_id=decision_id) for decision_id in abandoned)
            await commands.send_as_service(self._client, cancellations)
        self._missed = {
            decision_id: polls % _MAX_MISSED_POLLS for decision_id, polls in missed.items()
        }
