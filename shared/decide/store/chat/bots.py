"""How each platform's bot is doing, as the chat worker that serves it last said."""

from pydantic import BaseModel

from decide.domain.model.chat_accounts import Platform
from decide.store import keys
from decide.store.server.client import Redis

_TTL_MS = 5000


class BotState(BaseModel):
    name: str | None = None
    """The bot's name, which is set only while it is connected."""
    problem: str | None = None


async def report(client: Redis, platform: Platform, state: BotState) -> None:
    await client.set(keys.chat_bot(platform), state.model_dump_json(), px=_TTL_MS)


async def state(client: Redis, platform: Platform) -> BotState:
    return BotState.model_validate_json(await client.get(keys.chat_bot(platform)) or "{}")
