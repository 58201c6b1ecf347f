"""The summary that `decide dashboard` shows: what is pending, stale and lately resolved."""

from collections.abc import Mapping

from decide.domain.model.kinds import URGENCIES, Urgency
from decide.domain.model.team import Team, Visibility
from decide.domain.views.record import DecisionJson, decision_json
from decide.domain.views.schemas import DashboardJson
from decide.store.archive import access
from decide.store.archive.filters import ANSWERED, Filter
from decide.store.decisions import without_you
from decide.store.server.client import Redis
from decide.store.server.connection import now

_ROWS = 20
_RECENT = 5


async def read(
    client: Redis, team: Team, visibility: Visibility, stale_after: Mapping[Urgency, float]
) -> DashboardJson:
    moment = await now(client)
    pending = [Filter(status="pending", urgency=urgency) for urgency in URGENCIES]
    # A question that waits for another is not stale: nobody could have answered it.
    stale = [
        Filter(status="pending", urgency=urgency, is_open=True, until=moment - stale_after[urgency])
        for urgency in URGENCIES
    ]
    groups = await without_you.groups(client, team, visibility)

    def summary(sql: "access.Session") -> DashboardJson:
        def oldest(filters: list[Filter]) -> list[DecisionJson]:
            pages = (
                sql.history.matches(visibility, wanted, _ROWS, newest=False) for wanted in filters
            )
            matches = [match for page in pages for match in page][:_ROWS]
            return [decision_json(decision) for decision in sql.history.load(matches)]

        totals = sql.counts.total(visibility)
        recent = sql.history.first(visibility, ANSWERED, _RECENT, newest=True)
        return {
            "pending": oldest(pending),
            "pending_total": totals["pending"],
            "recently_resolved": [decision_json(decision) for decision in recent],
            "stale": oldest(stale),
            "stale_total": sum(sql.history.count(visibility, wanted) for wanted in stale),
            "stale_after": dict(stale_after),
            "held_total": totals["held"],
            "decided_without_you": groups,
        }

    return await access.read(client, summary)
