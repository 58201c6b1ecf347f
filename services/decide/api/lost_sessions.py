"""Marks a session as lost once its heartbeats have stopped.

The API does this, and not the scheduler, because heartbeats arrive only while an API is up. So an
outage, or the sleep of a laptop that runs both, is never counted against an agent.
"""

from decide.domain.handlers.sessions import LoseSession
from decide.store.access import away
from decide.store.queues import commands
from decide.store.server.client import Redis
from decide.store.sessions import heartbeats, session_list

LOOK_EVERY = 5.0
_SILENCE = 25.0
"""Seconds. A watcher sends a heartbeat every five."""
_MAX_MISSED_LOOKS = 4


class LostSessions:
    def __init__(self, client: Redis) -> None:
        self._client = client
        self._missed: dict[str, int] = {}
        """For each session, how many looks in a row have found it silent."""

    async def step(self) -> None:
        client = self._client
        earlier = self._missed
        self._missed = {}  # If Redis fails below, the counts start again.
        silent = await heartbeats.silent_for(client, _SILENCE)
        missed = {key: earlier.get(key, 0) + 1 for key in silent}
        for key in (key for key in missed if missed[key] >= _MAX_MISSED_LOOKS):
            session = await session_list.get(client, key)
            if session and not session.is_over:
                is_away = await away.is_on(client, session.agent.person)
                await commands.send_as_service(
                    client, [LoseSession(key=key, person_is_away=is_away)]
                )
            await heartbeats.forget(client, key)
        self._missed = missed
