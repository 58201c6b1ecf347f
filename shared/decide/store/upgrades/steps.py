"""The steps of an upgrade that change several records, once each record is in today's format.

Each step is made of commits that can be repeated, so it may be killed half-way.
"""

from decide.store.server.client import Redis
from decide.store.upgrades import from_format_1, from_format_2


async def run(client: Redis, old_format: int, queue_prefix: str) -> None:
    if old_format <= 1:
        await from_format_1.upgrade(client, queue_prefix)
    if old_format <= 2:
        await from_format_2.upgrade(client)
