"""The state of the queues, workers and channels, for operators."""

from decide.domain.handlers.capacity import FULL
from decide.domain.model.kinds import STATUSES, Status
from decide.domain.model.team import EVERYTHING, Visibility
from decide.domain.times import iso, to_the_second
from decide.domain.views import as_json
from decide.domain.views.schemas import (
    ContactStatusJson,
    DatabaseJson,
    DeliveryJson,
    MemoryJson,
    QueueJson,
    StatusJson,
)
from decide.settings.model import Settings
from decide.store import keys
from decide.store.archive import chain, changes
from decide.store.decisions import activity, indexes, reader, stranded, totals
from decide.store.notices import outbox
from decide.store.operations import heartbeats, problems
from decide.store.queues import consumer
from decide.store.server import faults
from decide.store.server.client import Redis
from decide.store.server.commit import entry_time
from decide.store.server.connection import now
from decide.store.server.health import CapacityGauge

_QUEUES = (
    (keys.COMMANDS, keys.BEADS_GROUP),
    (keys.REQUESTS, keys.BEADS_GROUP),
    (keys.EVENTS, keys.NOTIFIER_GROUP),
)
_BYTES_PER_DECISION = 7700
"""What a decision takes in Redis, with its events and mail (docs/internals/performance.md)."""
_FAILURES_SHOWN = 20


async def _queue(client: Redis, stream: str, group: str, moment: float) -> QueueJson:
    depth = await client.xlen(stream)
    info = await consumer.group_info(client, stream, group)
    in_progress = info.get("pending", 0)
    oldest = await consumer.oldest_unread(client, stream, group)
    lag = depth - in_progress  # Applied entries are deleted, so all that is left is owed.
    if stream == keys.EVENTS and info:  # Events are kept, and Redis counts the unread ones.
        lag = info.get("lag") or 0
    return {
        "stream": stream,
        "group": group,
        "depth": depth,
        "lag": max(lag, 0),
        "in_progress": in_progress,
        "oldest_seconds": round(max(moment - entry_time(oldest), 0), 3) if oldest else None,
    }


async def _contacts(client: Redis, settings: Settings) -> list[ContactStatusJson]:
    health = await outbox.health(client)
    rows: list[ContactStatusJson] = []
    for contact in sorted(health.keys() | await client.smembers(keys.OUTBOX_CONTACTS)):
        state = health.get(contact, outbox.ContactHealth())
        owed = await client.zcard(keys.outbox(contact))
        if not (owed or settings.channel(contact) or settings.callback(contact)):
            continue  # It has been removed.
        rows.append(
            {
                "contact": contact,
                "owed": owed,
                "last_sent_at": iso(state.sent_at) if state.sent_at else None,
                "failing_since": iso(state.failing_since) if state.failing_since else None,
                "error": state.error,
            }
        )
    return rows


async def _failures(client: Redis, visibility: Visibility) -> list[DeliveryJson]:
    failed = await outbox.failed(client, _FAILURES_SHOWN)
    ids = [notice.decision_id for notice in failed]
    hidden = await reader.hidden_among(client, visibility, ids)
    return [as_json.delivery_json(notice) for notice in failed if notice.decision_id not in hidden]


async def _databases(client: Redis) -> list[DatabaseJson]:
    return [
        {
            "database": name,
            "lag": await client.zcard(keys.bridge_owed(name)),
            "error": error or None,
        }
        for name, error in sorted((await client.hgetall(keys.BRIDGE_HEALTH)).items())
    ]


def _memory(gauge: CapacityGauge) -> MemoryJson:
    free = max(int(gauge.limit * FULL - gauge.used), 0)
    return {
        "used_bytes": gauge.used,
        "limit_bytes": gauge.limit or None,
        "room_for_decisions": free // _BYTES_PER_DECISION if gauge.limit else None,
    }


async def report(
    client: Redis, settings: Settings, visibility: Visibility = EVERYTHING
) -> StatusJson:
    """The whole status. While the archive is down, it has no counts of settled decisions."""
    archived = await totals.if_known(client, visibility)
    settled: dict[Status, int] = {}
    if archived is not None:
        settled = {name: archived[name] for name in STATUSES if name != "pending"}
    pending = sum((await indexes.count_by_project(client, indexes.PENDING, visibility)).values())
    moment = await now(client)
    workers = await heartbeats.alive(client)
    databases = await _databases(client)
    head = await chain.head(client)
    gauge = CapacityGauge(client)
    queues = list(_QUEUES)
    capacity = await gauge.read()
    if databases:
        queues.append((keys.EVENTS, keys.BRIDGE_GROUP))
    status: StatusJson = {
        "ok": True,
        "at": iso(moment),
        "problems": [],
        "problem_details": [],
        "decisions": {"pending": pending, **settled},
        "queues": [await _queue(client, *queue, moment) for queue in queues],
        "workers": [
            {
                "role": worker.role,
                "name": worker.name,
                "seen_seconds_ago": round(moment - worker.at, 1),
            }
            for worker in workers
        ],
        "outbox": await _contacts(client, settings),
        "failed_deliveries": await client.zcard(keys.OUTBOX_FAILED),
        "failures": await _failures(client, visibility),
        "dead_letters": await client.xlen(keys.DEAD_LETTERS),
        "bridge": databases,
        "activity": await activity.recent(client, moment),
        "stranded": await stranded.questions(client, settings.team, visibility, moment),
        "archive": {
            "decisions": None if archived is None else sum(settled.values()),
            "seconds_behind": round(max(await changes.seconds_behind(client, moment), 0), 1),
            "head": str(head) if head else None,
        },
        "memory": _memory(gauge),
    }
    details = await problems.current(client, status, settings, capacity, visibility)
    status["ok"] = not details
    status["problem_details"] = details
    status["problems"] = [
        f"{detail['what']} {detail['next_step']} (Since {to_the_second(detail['since'])})"
        for detail in details
    ]
    return status


async def retry(client: Redis) -> int:
    """Clears the faults that wait for an admin, and sends and counts the failed notices."""
    await faults.clear(client)
    return await outbox.retry(client)
