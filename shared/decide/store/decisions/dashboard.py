"""The summary that `decide dashboard` shows: what is pending, stale and lately resolved."""

from collections.abc import Mapping

from decide.domain.model.kinds import URGENCIES, Urgency
from decide.domain.views.record import DecisionJson, decision_json
from decide.domain.views.schemas import DashboardJson
from decide.store.decisions import indexes, reader, without_you
from decide.store.server.client import Redis
from decide.store.server.connection import now

_ROWS, _RECENT = 20, 5


async def _rows(client: Redis, members: list[str]) -> list[DecisionJson]:
    found = await reader.by_id(client, map(indexes.id_in, members))
    return [decision_json(each) for each in found.values()]


async def read(client: Redis, stale_after: Mapping[Urgency, float]) -> DashboardJson:
    moment = await now(client)
    pending: list[str] = []
    stale: list[str] = []
    stale_total = 0
    for urgency in URGENCIES:
        key, cutoff = indexes.pending(urgency), f"({indexes.stamp(moment - stale_after[urgency])}"
        oldest = await client.zrange(key, 0, _ROWS - 1)
        overdue = await client.zlexcount(key, "-", cutoff)
        pending += oldest
        # A question that waits for another is not stale: nobody could have answered it.
        unopened = set(await client.zrangebylex(indexes.unopened(urgency), "-", cutoff))
        candidates = await client.zrangebylex(key, "-", cutoff, 0, _ROWS + len(unopened))
        stale += [each for each in candidates if each not in unopened]
        stale_total += overdue - len(unopened)
    recent = await client.zrevrange(indexes.ANSWERED, 0, _RECENT - 1)
    return {
        "pending": await _rows(client, pending[:_ROWS]),
        "pending_total": await client.zcard(indexes.status("pending")),
        "recently_resolved": await _rows(client, recent),
        "stale": await _rows(client, stale[:_ROWS]),
        "stale_total": stale_total,
        "stale_after": dict(stale_after),
        "held_total": await client.zcard(indexes.HOLDING),
        "decided_without_you": await without_you.groups(client),
    }
