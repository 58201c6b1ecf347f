"""Finds the records that may leave Redis."""

from collections.abc import Sequence

from decide.domain import limits
from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery
from decide.domain.stored import Pointer, Work
from decide.store import keys
from decide.store.archive import markers
from decide.store.archive.moving import Leaving
from decide.store.archive.rows import Row, Trail
from decide.store.decisions import indexes, reader
from decide.store.notices import outbox
from decide.store.queues import consumer
from decide.store.server.client import Redis
from decide.store.server.connection import now

BATCH = 500
_BATCH_CHARS = 4_000_000
_STEP = 50
_KEYS_SCANNED = 5000


async def anything(client: Redis, before: float) -> bool:
    """Whether a decision or a piece of work has been settled since before this time."""
    return bool(await _decision_ids(client, before, 1) or await _work_ids(client, before, 1))


async def _decision_ids(client: Redis, before: float, most: int) -> list[str]:
    return await client.zrangebyscore(indexes.SETTLED, 0, repr(before), 0, most)


async def _work_ids(client: Redis, before: float, most: int) -> list[str]:
    members = await client.zrangebylex(
        indexes.READY_WORK, "-", f"({indexes.stamp(before)}", 0, most
    )
    return list(dict.fromkeys(map(indexes.id_in, members)))


async def decisions(client: Redis, before: float) -> list[Leaving]:
    """The oldest settled decisions that nothing needs any more. The others are put off."""
    ids, leaving, size = await _decision_ids(client, before, BATCH), list[Leaving](), 0
    put_off = set()
    for start in range(0, len(ids), _STEP):
        some = ids[start : start + _STEP]
        ready = await _ready(client, some)
        put_off |= set(some) - {each.record.id for each in ready}
        leaving += ready
        if (size := size + sum(len(each.row.stored) for each in ready)) > _BATCH_CHARS:
            break
    if put_off:
        # As if they had been settled a little later: soon enough, and with no spinning.
        later = before + min(await now(client) - before, 60) + 0.5
        await client.zadd(indexes.SETTLED, dict.fromkeys(put_off, later), xx=True)
    return leaving


async def _ready(client: Redis, ids: Sequence[str]) -> list[Leaving]:
    stored = await client.mget(keys.record((Decision, each)) for each in ids)
    # Asked between the two reads: the events of those records are then in these trails.
    notifier_is_idle = (
        await consumer.oldest_unread(client, keys.EVENTS, keys.NOTIFIER_GROUP) is None
    )
    async with client.pipeline(transaction=False) as pipe:
        for each in ids:
            pipe.lrange(keys.history(each), 0, -1)
            pipe.hgetall(keys.deliveries(each)).hgetall(keys.attention(each))
        replies = await pipe.execute()
    found, moment = [], await now(client)
    for position, (name, value) in enumerate(zip(ids, stored, strict=True)):
        if value is None:
            await client.zrem(indexes.SETTLED, name)
            continue
        history, deliveries, attention = replies[3 * position : 3 * position + 3]
        trail = Trail.model_construct(history=history, deliveries=deliveries, attention=attention)
        row = Row(keys.record((Decision, name)), value, trail.model_dump_json())
        decision, (planned, notices) = row.record(), outbox.parsed(deliveries)
        assert isinstance(decision, Decision)
        all_planned = notifier_is_idle or len(planned) >= decision.events
        is_wanted = any(_is_still_wanted(each, moment) for each in notices)
        if decision.is_finished and all_planned and not is_wanted:
            failed = [each for each in notices if each.state == "failed"]
            if not await _is_relied_on(client, decision):
                found.append(Leaving(row, decision, failed))
    return found


def _is_still_wanted(notice: Delivery, moment: float) -> bool:
    """A failed notice can be retried for as long as mail is kept, unless it asked the question."""
    if notice.state == "failed":
        return not notice.asks and moment - notice.at < limits.MAIL_RETENTION
    return notice.state == "owed"


async def _is_relied_on(client: Redis, decision: Decision) -> bool:
    """Whether answering a pending question will read it. That must not need the archive."""
    others = await reader.live(client, [*decision.dependents, *decision.reversals[-1:]])
    return any(each.status == "pending" for each in others.values())


async def work(client: Redis, before: float) -> list[Leaving]:
    names = [keys.record((Work, each)) for each in await _work_ids(client, before, BATCH)]
    found = await _leaving(client, names)
    return [e for e in found if isinstance(e.record, Work) and not e.record.blocked_by]


async def pointers(client: Redis, cursor: int) -> tuple[int, list[Leaving]]:
    """One step of a search for the keys of archived decisions. It is over at cursor 0."""
    cursor, names = await client.scan(cursor, keys.record((Pointer, "*")), _KEYS_SCANNED)
    found = await _leaving(client, list(set(names)))
    targets = [(Decision, e.record.decision_id) for e in found if isinstance(e.record, Pointer)]
    marked = await markers.of(client, targets)
    return cursor, [each for each, marker in zip(found, marked, strict=True) if marker]


async def _leaving(client: Redis, names: list[str]) -> list[Leaving]:
    stored = await client.mget(names) if names else []
    rows = (Row(name, value) for name, value in zip(names, stored, strict=True) if value)
    return [Leaving(row, row.record()) for row in rows]


async def is_restoring(client: Redis) -> bool:
    """While a backup is being restored, nothing is due."""
    return bool(await client.exists(keys.RESTORING))
