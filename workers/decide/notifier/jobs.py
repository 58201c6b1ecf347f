"""The RQ job that sends what is due in the outbox of one contact, such as `email:ana`.

A job carries only the contact's name and a lease. The message and its links are made at sending
time, so RQ stores neither them nor any secret.
"""

import asyncio
from contextvars import ContextVar
from typing import NamedTuple

from decide.settings.live import LiveSettings
from decide.store.server.client import Redis

TURN_TIMEOUT = 120


class Resources(NamedTuple):
    """What all jobs share with the notifier that runs them."""

    loop: asyncio.AbstractEventLoop
    client: Redis
    settings: LiveSettings


resources: ContextVar[Resources] = ContextVar("resources")
"""Set in each worker's thread, since a job's arguments can only be JSON."""


def deliver(contact: str, lease: str) -> None:
    """Runs one turn of the courier in the notifier's event loop, and waits for it."""
    from decide.notifier import courier  # Its libraries are large, and many never send a notice.

    loop, client, settings = resources.get()
    turn = courier.deliver(client, settings, contact, lease, TURN_TIMEOUT)
    asyncio.run_coroutine_threadsafe(turn, loop).result()
