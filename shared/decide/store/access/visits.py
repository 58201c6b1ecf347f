"""When each sign-in was last used and from what, and when each person last looked at History.

Both are hints, so a Redis that refuses writes does not fail the page.
"""

import contextlib
import json
import time
from typing import NamedTuple

from decide.domain.limits import DAY
from decide.domain.model import names
from decide.store import keys
from decide.store.access.credentials import Credential
from decide.store.server.client import Redis
from decide.store.server.connection import OUTAGES

_NOTED_EVERY = 60
_KEPT_MS = 365 * DAY * 1000


class Use(NamedTuple):
    at: float
    user_agent: str


async def last_use(client: Redis, sign_in: Credential) -> Use | None:
    stored = await client.get(keys.last_use(sign_in.id))
    return Use(*json.loads(stored)) if stored else None


async def note_use(client: Redis, sign_in: Credential, user_agent: str) -> None:
    last = await last_use(client, sign_in)
    if last is None or time.time() - last.at > _NOTED_EVERY:
        stored = json.dumps(Use(time.time(), user_agent[:300]))
        with contextlib.suppress(*OUTAGES):
            await client.set(keys.last_use(sign_in.id), stored, px=_KEPT_MS)


async def visit_history(client: Redis, name: str) -> float:
    """Notes that a person looks at History now. Returns when they last did, or 0."""
    key = keys.history_visit(names.key(name))
    last = float(await client.get(key) or 0)
    with contextlib.suppress(*OUTAGES):
        await client.set(key, str(time.time()), px=_KEPT_MS)
    return last
