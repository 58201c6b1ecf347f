"""The summary that `decide dashboard` shows: what is pending, stale and lately resolved."""

from collections.abc import Mapping

from decide.domain.model.kinds import URGENCIES, Urgency
from decide.domain.model.team import Sight, Team
from decide.domain.views.record import DecisionJson, decision_json
from decide.domain.views.schemas import DashboardJson
from decide.store.decisions import indexes, reader, seen, without_you
from decide.store.decisions.ways import Span
from decide.store.server.client import Redis
from decide.store.server.connection import now

_ROWS, _RECENT = 20, 5


async def _rows(client: Redis, members: list[str]) -> list[DecisionJson]:
    found = await reader.by_id(client, map(indexes.id_in, members))
    return [decision_json(each) for each in found.values()]


async def read(
    client: Redis, team: Team, sight: Sight, stale_after: Mapping[Urgency, float]
) -> DashboardJson:
    moment = await now(client)
    pending: list[str] = []
    stale: list[str] = []
    stale_total = 0
    for urgency in URGENCIES:
        key = indexes.pending(urgency)
        overdue_span = Span(high=f"({indexes.stamp(moment - stale_after[urgency])}")
        pending += await seen.first(client, sight, [key], _ROWS)
        if not (overdue := await seen.count(client, sight, key, overdue_span)):
            continue
        # A question that waits for another is not stale: nobody could have answered it.
        unopened = await seen.first(
            client, sight, [indexes.unopened(urgency)], overdue, overdue_span
        )
        candidates = await seen.first(client, sight, [key], _ROWS + len(unopened), overdue_span)
        stale += sorted(set(candidates) - set(unopened))
        stale_total += overdue - len(unopened)
    recent = await seen.first(client, sight, [indexes.ANSWERED], _RECENT, Span(newest=True))
    return {
        "pending": await _rows(client, pending[:_ROWS]),
        "pending_total": await seen.count(client, sight, indexes.status("pending")),
        "recently_resolved": await _rows(client, recent),
        "stale": await _rows(client, stale[:_ROWS]),
        "stale_total": stale_total,
        "stale_after": dict(stale_after),
        "held_total": await seen.count(client, sight, indexes.HOLDING),
        "decided_without_you": await without_you.groups(client, team, sight),
    }
