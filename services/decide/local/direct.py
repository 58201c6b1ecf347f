"""Lets an operator's command use Redis itself, with no token. That is how the first one is made."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from decide.client.identity import agent_mark
from decide.domain.errors import DecideError, Unreachable

if TYPE_CHECKING:
    from decide.settings.model import Settings
    from decide.store.server.client import Redis

T = TypeVar("T")


def goes_to_redis() -> bool:
    """Whether this command was given a Redis, and is to use it in place of the API."""
    if os.environ.get("DECIDE_TOKEN") or agent_mark():
        return False
    return bool(os.environ.get("DECIDE_REDIS_URL"))


def on_redis(action: Callable[[Redis], Awaitable[T]], url: str | None = None) -> T:
    """Connects, checks that this release can read the store, and runs the action."""
    import asyncio

    from decide.settings.environment import environment
    from decide.store.server import own_files
    from decide.store.server.connection import OUTAGES, connect, lasting_cause
    from decide.store.upgrades.steps import check_format

    async def connected() -> T:
        async with connect(url or environment().redis()) as redis:
            await check_format(redis)
            return await action(redis)

    try:
        return asyncio.run(connected())
    except DecideError:
        raise
    except OUTAGES as error:
        if cause := lasting_cause(error):
            raise DecideError(f"Redis refused a command: {cause}") from None
        unreachable = f"Cannot use Redis ({error}). Check DECIDE_REDIS_URL."
        raise Unreachable(own_files.full_disk() or unreachable) from None


async def with_people(redis: Redis) -> Settings:
    """This host's settings, together with the people in the store."""
    from decide.settings import home, loader
    from decide.store.access import roster

    folder = home.settings_folder()
    settings = loader.parse(folder, loader.read(folder), with_secrets=False)
    return settings.with_people(await roster.read(redis))
