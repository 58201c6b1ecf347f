"""When the bot last fetched its presses from Telegram, which drops a press after 150 seconds."""

from pydantic import BaseModel

from decide.store import keys
from decide.store.server.client import Redis
from decide.store.server.connection import now

_PRESSES_KEPT_FOR = 150.0
_LONGEST_POLL = 30.0


class Polling(BaseModel, frozen=True):
    polled_at: float | None = None
    must_warn_chats: bool = False
    """Whether polling has resumed after so long that a press could have been dropped."""
    told_at: float = 0
    """When the chats were last told to press again."""

    def may_miss_a_press(self, moment: float) -> bool:
        """Whether a press could be waiting at Telegram, or be lost without its maker knowing."""
        is_behind = self.polled_at is not None and moment - self.polled_at > _LONGEST_POLL
        return is_behind or self.must_warn_chats


async def read(client: Redis) -> Polling:
    return Polling.model_validate(await client.hgetall(keys.TELEGRAM_POLLING))


async def note_poll(client: Redis) -> None:
    moment = await now(client)
    before = await read(client)
    fields = {"polled_at": moment}
    if before.polled_at and moment - before.polled_at > _PRESSES_KEPT_FOR:
        fields["must_warn_chats"] = 1
    await client.hset(keys.TELEGRAM_POLLING, mapping=fields)


async def note_told(client: Redis) -> None:
    moment = await now(client)
    await client.hset(keys.TELEGRAM_POLLING, mapping={"must_warn_chats": 0, "told_at": moment})
