"""The questions lately sent to each contact, so that a digest can say which are still open."""

from collections.abc import Collection

from decide.domain import limits
from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import SIGN_IN, Delivery
from decide.store import keys
from decide.store.decisions import reader
from decide.store.server.client import Redis
from decide.store.server.commit import Commit

REMEMBERED = 500


def note(commit: Commit, contact: str, sent: list[Delivery], now: float) -> None:
    asked = [each.decision_id for each in sent if each.asks and each.channel != SIGN_IN]
    if asked:
        key = keys.told(contact)
        commit.write("ZADD", key, *(word for e in asked[-REMEMBERED:] for word in (repr(now), e)))
        commit.write("ZREMRANGEBYRANK", key, "0", str(-REMEMBERED - 1))
        commit.write("EXPIRE", key, str(limits.MAIL_RETENTION))


async def still_open(client: Redis, contact: str, besides: Collection[str]) -> list[Decision]:
    """Those that are open, oldest first. The others are forgotten."""
    ids = [each for each in await client.zrange(keys.told(contact), 0, -1) if each not in besides]
    open_ones = {name: e for name, e in (await reader.in_redis(client, ids)).items() if e.is_open}
    if settled := [each for each in ids if each not in open_ones]:
        await client.zrem(keys.told(contact), *settled)
    return list(open_ones.values())
