"""Finds the pending questions that nobody can answer."""

from decide.domain.handlers import stranded
from decide.domain.model.decision import Decision
from decide.domain.model.team import Sight, Team
from decide.domain.views.schemas import StrandedJson
from decide.store.decisions import indexes, reader, sizes
from decide.store.decisions.ways import Span
from decide.store.server.client import Redis

_NAMED = 5


async def found(client: Redis, team: Team, sight: Sight, now: float) -> list[StrandedJson]:
    """Questions with the same audience stand together in an index, so one speaks for them all."""
    groups, start = list[StrandedJson](), "-"
    while members := await client.zrangebylex(indexes.AUDIENCES, start, "+", 0, _NAMED):
        key = members[0].partition(" ")[0]
        start = f"({key} ~"
        ids = [each.partition(" ")[2] for each in members if each.startswith(key)]
        first = await reader.get(client, ids[0])
        if not (first and sight.sees_project(first.place.project)):
            continue
        if why := stranded.why(team, first, await _agents_among(client, team, first), now):
            count = await client.zlexcount(indexes.AUDIENCES, f"({key} ", start)
            groups.append({"decision_ids": ids, "count": count, "why": why})
    return groups


async def _agents_among(client: Redis, team: Team, decision: Decision) -> list[str]:
    """The assignees that are written as an agent's address, have a token, or have ever asked."""
    theirs = {name: indexes.label(f"requested_by:{name}") for name in decision.strangers}
    asked = await sizes.at_most(client, list(theirs.values()), Span())
    return [e for e, key in theirs.items() if "/" in e or e in team.agent_tokens or asked[key]]
