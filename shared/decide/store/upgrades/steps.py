"""Checks the store's format, and runs the steps that it has yet to take.

Each step is made of version-checked commits that can be repeated, so any number of processes may
start together, and one may be killed half-way.
"""

from decide.domain.stored import FORMAT, Versioned
from decide.store import keys
from decide.store.access import roster
from decide.store.server.client import Redis
from decide.store.upgrades import from_format_1, from_format_2


async def check_format(client: Redis) -> int:
    """The store's format. A new store gets this release's, and a later release's is refused."""
    if not (stored := await client.get(keys.FORMAT)):
        await client.set(keys.FORMAT, FORMAT, nx=True)
    return Versioned(format=int(stored or FORMAT)).format


async def bring_up_to_date(client: Redis, requests: str = keys.REQUESTS) -> None:
    """Upgrades the store if it needs it. `requests` holds the questions sent before the upgrade."""
    stored = await check_format(client)
    await roster.adopt_token_holders(client)
    if stored == 1:
        await from_format_1.upgrade(client, requests)
    if stored <= 2:
        await from_format_2.upgrade(client)
        await client.set(keys.FORMAT, FORMAT)
