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
    asked = [notice.decision_id for notice in sent if notice.asks and notice.channel != SIGN_IN]
    if asked:
        key = keys.told(contact)
        scored = (arg for name in asked[-REMEMBERED:] for arg in (repr(now), name))
        commit.write("ZADD", key, *scored)
        commit.write("ZREMRANGEBYRANK", key, "0", str(-REMEMBERED - 1))
        commit.write("EXPIRE", key, str(limits.MAIL_RETENTION))


async def still_open(client: Redis, contact: str, besides: Collection[str]) -> list[Decision]:
    """The open questions that a contact was sent, oldest first. Settled ones are forgotten."""
    ids = [name for name in await client.zrange(keys.told(contact), 0, -1) if name not in besides]
    decisions = await reader.in_redis(client, ids)
    open_ones = {name: decision for name, decision in decisions.items() if decision.is_open}
    if settled := [name for name in ids if name not in open_ones]:
        await client.zrem(keys.told(contact), *settled)
    return list(open_ones.values())
