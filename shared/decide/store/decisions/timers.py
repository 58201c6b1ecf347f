"""Deadlines and reminders that are due. A timer is an index entry, derived from its decision."""

from collections.abc import Mapping

from decide.store.server.client import Redis
from decide.store.server.scripts import script

BATCH = 100
_CLAIM_AGAIN_AFTER = 5.0


async def claim(client: Redis, due_up_to: Mapping[str, float]) -> dict[str, list[str]]:
    """For each index, the IDs of up to `BATCH` decisions whose score there has been reached.

    Other schedulers pass over them for a few seconds. Only the commit that applies a timer removes
    it, so one whose command is lost is claimed again.
    """
    arguments = [BATCH, _CLAIM_AGAIN_AFTER, *due_up_to.values()]
    claimed = await script(client, "claim_timers")(list(due_up_to), arguments)
    return dict(zip(due_up_to, claimed, strict=True))


async def seconds_until_next(client: Redis, due_up_to: Mapping[str, float], most: float) -> float:
    """How long it is until `claim` would find something, up to `most`. 0 or less means now."""
    return float(await script(client, "next_timer")(list(due_up_to), [most, *due_up_to.values()]))


async def postpone(client: Redis, index: str, decision_id: str, until: float) -> None:
    await client.zadd(index, {decision_id: until}, xx=True)


async def discard(client: Redis, index: str, decision_id: str) -> None:
    """Removes a timer whose decision does not exist."""
    await client.zrem(index, decision_id)
