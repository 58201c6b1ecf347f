"""Runs an operator's command directly on Redis, with no token. The first token is made this way."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from decide.client.identity import agent_mark
from decide.domain.errors import DecideError, NotAllowed, Unreachable

if TYPE_CHECKING:
    from decide.settings.model import Settings
    from decide.store.server.client import Redis

T = TypeVar("T")


def goes_to_redis() -> bool:
    """Whether this command was given a Redis, and is to use it in place of the API."""
    if os.environ.get("DECIDE_TOKEN") or agent_mark():
        return False
    return bool(os.environ.get("DECIDE_REDIS_URL"))


def on_redis(
    action: Callable[[Redis], Awaitable[T]], url: str | None = None, *, in_any_format: bool = False
) -> T:
    """Connects, checks that this release can read the store, and runs the action."""
    import asyncio

    from decide.domain.stored import FORMAT
    from decide.settings.environment import environment
    from decide.store.archive import access
    from decide.store.server import own_files
    from decide.store.server.connection import OUTAGES, connect, lasting_cause
    from decide.store.upgrades import formats

    async def connected() -> T:
        async with connect(url or environment().redis()) as redis:
            if await formats.stored_format(redis) < FORMAT and not in_any_format:
                raise formats.needs_an_upgrade()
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
    finally:
        access.close()


def as_operator(action: Callable[[Redis], Awaitable[T]]) -> T:
    """Runs a job on the whole store. If the data folder's Redis is not running, it starts it."""
    from decide.local import up
    from decide.runtime import logs
    from decide.settings.environment import archive_url

    if mark := agent_mark():
        raise NotAllowed(
            f"Only an operator does this, and {mark} marks this process as an agent's."
        )
    logs.configure("operator", "warning")
    with up.any_redis() as url:
        archive_url()  # This refuses a deployment that has no archive.
        return on_redis(action, url, in_any_format=True)


async def with_people(redis: Redis) -> Settings:
    """This host's settings, together with the people in the store."""
    from decide.settings import home, loader
    from decide.store.access import roster

    folder = home.settings_folder()
    settings = loader.parse(folder, loader.read(folder), with_secrets=False)
    return settings.with_people(await roster.read(redis))
