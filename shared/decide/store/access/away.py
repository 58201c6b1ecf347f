"""Whether a person is away from their agents' terminals, so that prompts should come here."""

from decide.store import keys
from decide.store.server.client import Redis

_ANYONE = "*"


async def switch(client: Redis, person: str, away: bool) -> None:
    await client.hset(keys.AWAY, mapping={person: int(away), _ANYONE: int(away)})


async def is_on(client: Redis, person: str | None) -> bool:
    """People start as away. An agent that is nobody's own follows whoever switched last."""
    return await client.hget(keys.AWAY, person or _ANYONE) != "0"
