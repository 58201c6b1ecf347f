"""Records problems that leave no other trace for `decide status`, such as a rejected write."""

import contextlib

import structlog
from pydantic import BaseModel

from decide.store import keys
from decide.store.server.client import Redis
from decide.store.server.connection import OUTAGES, now

_MAX_FAULTS = 100
"""The most faults that are stored. Further ones are only logged."""
log = structlog.get_logger()


class Fault(BaseModel, frozen=True):
    what: str
    next_step: str
    """What the operator should do about it."""
    since: float
    """When it first happened. Times are seconds since the epoch, by Redis's clock."""
    until: float | None
    """When it expires. Each repeat moves this on. With None, it stays until an admin clears it."""


async def note(
    client: Redis, name: str, what: str, next_step: str, ttl_seconds: float | None
) -> None:
    """Logs a fault, and stores it if Redis allows.

    A fault with the same `name` is a repeat, and keeps the original start time. It expires
    `ttl_seconds` from now, or never if that is None.
    """
    log.error(what)
    with contextlib.suppress(*OUTAGES):
        moment = await now(client)
        known = await current(client)
        if name in known or len(known) < _MAX_FAULTS:
            since = known[name].since if name in known else moment
            until = None if ttl_seconds is None else moment + ttl_seconds
            fault = Fault(what=what, next_step=next_step, since=since, until=until)
            await client.hset(keys.FAULTS, name, fault.model_dump_json())


async def current(client: Redis) -> dict[str, Fault]:
    """The faults that have not expired, by name. It deletes the others."""
    moment = await now(client)
    stored = await client.hgetall(keys.FAULTS)
    faults = {name: Fault.model_validate_json(value) for name, value in stored.items()}
    if expired := [name for name, fault in faults.items() if fault.until and fault.until < moment]:
        with contextlib.suppress(*OUTAGES):
            await client.hdel(keys.FAULTS, *expired)
    return {name: fault for name, fault in faults.items() if name not in expired}


async def clear(client: Redis) -> None:
    await client.delete(keys.FAULTS)
