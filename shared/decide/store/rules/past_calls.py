"""The past tool calls on which a rule or new policies are tried."""

from typing import Literal, NamedTuple

from decide.domain import limits
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import Verdict
from decide.domain.model.team import Visibility
from decide.domain.times import iso
from decide.domain.views import calls
from decide.domain.views.schemas import ChangedCallJson
from decide.store.decisions import queries
from decide.store.server.client import Redis

_CALL_CHARS = 200


class PastCalls(NamedTuple):
    decisions: list[Decision]
    """The latest first."""
    has_more: bool


async def latest(
    client: Redis, visibility: Visibility, since: str, project: str | None = None
) -> PastCalls:
    decisions: list[Decision] = []
    query = queries.Query(status="all", project=project, since=since, limit=limits.PAGE_ROWS)
    while True:
        page = await queries.matching(client, visibility, query)
        decisions += [each for each in page["items"] if each.action and not each.lineage.reverses]
        if not page["next_cursor"] or len(decisions) >= limits.CALLS_REPLAYED:
            return PastCalls(decisions, bool(page["next_cursor"]))
        query = query.model_copy(update={"cursor": page["next_cursor"]})


def changed_json(decision: Decision, verdict: Verdict) -> ChangedCallJson:
    """A row for a call that would have had this other verdict."""
    assert decision.action
    return {
        "decision_id": decision.id,
        "call": calls.of_decision(decision).title(_CALL_CHARS),
        "at": iso(decision.created_at),
        "was": _ending(decision),
        "verdict": verdict,
    }


def _ending(decision: Decision) -> Literal["approved", "rejected", "unanswered"]:
    if decision.answer is None:
        return "unanswered"
    return "approved" if decision.approved else "rejected"
