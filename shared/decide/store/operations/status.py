"""The state of the queues, workers and channels, for operators."""

from typing import Any

import redis

from decide.domain.model.kinds import STATUSES
from decide.domain.model.names import OWNER
from decide.domain.model.team import EVERYTHING, Sight
from decide.domain.text import counted
from decide.domain.times import age, iso
from decide.domain.views import as_json, notices
from decide.domain.views.schemas import (
    ContactStatusJson,
    DatabaseJson,
    DeliveryJson,
    QueueJson,
    StatusJson,
)
from decide.settings.model import Settings
from decide.store import keys
from decide.store.decisions import activity, indexes, reader, seen, stranded
from decide.store.notices import outbox
from decide.store.operations import heartbeats
from decide.store.server.client import Redis
from decide.store.server.commit import entry_time
from decide.store.server.connection import now
from decide.store.server.health import Gauge

_QUEUES = (
    (keys.COMMANDS, keys.BEADS_GROUP),
    (keys.REQUESTS, keys.BEADS_GROUP),
    (keys.EVENTS, keys.NOTIFIER_GROUP),
)
_NEEDED = {
    "beads": "questions and answers are queued but not applied",
    "notifier": "nobody is told of questions or answers",
    "scheduler": "no reminder or deadline fires",
    "bridge": "Beads is not kept up to date",
    "chat": "nothing is asked or answered in Slack or Telegram",
}
ROLES = tuple(_NEEDED)
_SLOW_AFTER = 60
_FAILURES_SHOWN = 20


async def _queue(client: Redis, stream: str, group: str, moment: float) -> QueueJson:
    depth = await client.xlen(stream)
    try:
        groups = await client.xinfo_groups(stream)
    except redis.ResponseError:  # No worker has made the stream yet.
        groups = []
    info: dict[str, Any] = next((each for each in groups if each["name"] == group), {})
    held = info.get("pending", 0)
    unread = await client.xrange(stream, f"({info.get('last-delivered-id', '0-0')}", "+", 1)
    oldest = (await client.xpending(stream, group))["min"] if held else None
    if not oldest and unread:
        oldest = unread[0][0]
    lag = depth - held  # Applied entries are deleted, so all that is left is owed.
    if stream == keys.EVENTS and info:  # Events are kept, and Redis counts the unread ones.
        lag = info.get("lag") or 0
    return {
        "stream": stream,
        "group": group,
        "depth": depth,
        "lag": max(lag, 0),
        "in_progress": held,
        "oldest_seconds": round(max(moment - entry_time(oldest), 0), 3) if oldest else None,
    }


async def _contacts(client: Redis) -> list[ContactStatusJson]:
    health = await outbox.health(client)
    rows: list[ContactStatusJson] = []
    for contact in sorted(health.keys() | await client.smembers(keys.OUTBOX_CONTACTS)):
        state = health.get(contact, outbox.ContactHealth())
        rows.append(
            {
                "contact": contact,
                "owed": await client.zcard(keys.outbox(contact)),
                "last_sent_at": iso(state.sent_at) if state.sent_at else None,
                "failing_since": iso(state.failing_since) if state.failing_since else None,
                "error": state.error,
            }
        )
    return rows


async def _failures(client: Redis, sight: Sight) -> list[DeliveryJson]:
    failed = await outbox.failed(client, _FAILURES_SHOWN)
    hidden = await reader.hidden_among(client, sight, (each.decision_id for each in failed))
    return [as_json.delivery_json(each) for each in failed if each.decision_id not in hidden]


async def _databases(client: Redis) -> list[DatabaseJson]:
    return [
        {
            "database": name,
            "lag": await client.zcard(keys.bridge_owed(name)),
            "error": error or None,
        }
        for name, error in sorted((await client.hgetall(keys.BRIDGE_HEALTH)).items())
    ]


async def report(client: Redis, settings: Settings, sight: Sight = EVERYTHING) -> StatusJson:
    moment, team = await now(client), settings.team
    workers, databases = await heartbeats.alive(client), await _databases(client)
    queues = list(_QUEUES)
    if databases:
        queues.append((keys.EVENTS, keys.BRIDGE_GROUP))
    status: StatusJson = {
        "ok": True,
        "problems": [],
        "decisions": {e: await seen.count(client, sight, indexes.status(e)) for e in STATUSES},
        "queues": [await _queue(client, *queue, moment) for queue in queues],
        "workers": [
            {"role": each.role, "name": each.name, "seen_seconds_ago": round(moment - each.at, 1)}
            for each in workers
        ],
        "outbox": await _contacts(client),
        "failed_deliveries": await client.zcard(keys.OUTBOX_FAILED),
        "failures": await _failures(client, sight),
        "dead_letters": await client.xlen(keys.DEAD_LETTERS),
        "bridge": databases,
        "activity": await activity.recent(client, moment),
        "stranded": await stranded.found(client, team, sight, moment),
    }
    status["problems"] = _problems(status, settings) + sorted(
        {e.problem for e in workers if e.problem}
    )
    if team.has_left(OWNER):
        status["problems"].append(
            f"The overseer's access is revoked, so a question with no assignee reaches nobody. "
            f"Run `decide people add {OWNER}`."
        )
    if shortage := (await Gauge(client).read()).shortage():
        status["problems"].append(f"{shortage}, so new questions are refused.")
    status["ok"] = not status["problems"]
    return status


def _problems(status: StatusJson, settings: Settings) -> list[str]:
    roles = {worker["role"] for worker in status["workers"]}
    is_needed = {"bridge": bool(status["bridge"]), "chat": bool(settings.platforms)}
    found = [
        f"No {role} worker is running: {effect}. Start one with `decide worker {role}`."
        for role, effect in _NEEDED.items()
        if role not in roles and is_needed.get(role, True)
    ]
    found += [
        f"{queue['stream']} has an entry that {queue['group']} has left for {age(waited)}."
        for queue in status["queues"]
        if (waited := queue["oldest_seconds"] or 0) > _SLOW_AFTER
    ]
    found += [
        f"{row['contact']} is failing: {row['error']}."
        for row in status["outbox"]
        if row["error"] and row["owed"]
    ]
    found += [
        f"The bridge is behind on {row['database']}: {row['error']}"
        for row in status["bridge"]
        if row["error"]
    ]
    found += [
        f"Nobody can answer {notices.some(row['decision_ids'])}"
        + (f" and {more:,} more" if (more := row["count"] - len(row["decision_ids"])) else "")
        + f": {row['why']}. Hand it over with `decide assign`, or cancel it."
        for row in status["stranded"]
    ]
    if failed := status["failed_deliveries"]:
        found.append(
            f"{counted(failed, 'notice')} could not be sent. "
            "Mend the channel, and run `decide status --retry`."
        )
    return found
