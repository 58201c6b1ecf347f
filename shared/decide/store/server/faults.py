"""Records problems that leave no other trace for `decide status`, such as a rejected write."""

import contextlib

import structlog
from pydantic import BaseModel

from decide.store import keys
from decide.store.server.client import Redis
from decide.store.server.connection import OUTAGES, now

_LIMIT = 100
log = structlog.get_logger()


class Fault(BaseModel, frozen=True):
    what: str
    next_step: str
    since: float
    until: float | None
    """When it counts as over unless it has happened again. With None, an admin has to clear it."""


async def note(client: Redis, name: str, what: str, next_step: str, lasts: float | None) -> None:
    """Logs a fault, and stores it if Redis allows. A repeat keeps the original start time."""
    log.error(what)
    with contextlib.suppress(*OUTAGES):
        moment = await now(client)
        known = await current(client)
        if name in known or len(known) < _LIMIT:
            since = known[name].since if name in known else moment
            until = None if lasts is None else moment + lasts
            fault = Fault(what=what, next_step=next_step, since=since, until=until)
            await client.hset(keys.FAULTS, name, fault.model_dump_json())


async def current(client: Redis) -> dict[str, Fault]:
    moment = await now(client)
    stored = await client.hgetall(keys.FAULTS)
    faults = {name: Fault.model_validate_json(value) for name, value in stored.items()}
    if expired := [name for name, fault in faults.items() if fault.until and fault.until < moment]:
        with contextlib.suppress(*OUTAGES):
            await client.hdel(keys.FAULTS, *expired)
    return {name: fault for name, fault in faults.items() if name not in expired}


async def clear(client: Redis) -> None:
    await client.delete(keys.FAULTS)
