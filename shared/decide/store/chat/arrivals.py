"""A queue of chat button presses and replies, stored before the platform is acknowledged."""

from decide.domain.limits import DAY
from decide.domain.model.chat_accounts import Platform
from decide.domain.model.chat_messages import Incoming
from decide.store import keys
from decide.store.server import commit as commits
from decide.store.server import replication
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import LONGEST_BLOCK_MS

_DEDUPLICATE_FOR = 2 * DAY
"""Telegram offers an update again for a day, and Slack for minutes."""


async def keep(client: Redis, platform: Platform, incoming: Incoming) -> None:
    """Queues a press or reply, unless it is a duplicate."""
    seen = keys.chat_seen(platform, incoming.id)
    commit = Commit(expected=[(seen, "")])
    commit.write("XADD", keys.chat_incoming(platform), "*", "json", incoming.stored())
    commit.write("SET", seen, "1", "EX", str(_DEDUPLICATE_FOR))
    await commits.apply(client, [commit])
    await replication.wait(client)


async def after(client: Redis, platform: Platform, position: str) -> list[tuple[str, Incoming]]:
    """The entries after a stream ID, each with its ID. Blocks briefly if there are none."""
    reply = await client.xread({keys.chat_incoming(platform): position}, 100, LONGEST_BLOCK_MS)
    entries = reply[0][1] if reply else []
    return [(name, Incoming.model_validate_json(fields["json"])) for name, fields in entries]


async def forget(
    client: Redis, platform: Platform, position: str, refused: Incoming | None
) -> None:
    """Deletes a handled entry. A refused one leaves no trace, since anyone can cause one."""
    await client.xdel(keys.chat_incoming(platform), position)
    if refused:
        await client.delete(keys.chat_seen(platform, refused.id))
