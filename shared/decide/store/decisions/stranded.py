"""Finds the pending questions that nobody can answer."""

import contextlib

from decide.domain.errors import ArchiveDown
from decide.domain.handlers import stranded
from decide.domain.model.decision import Decision
from decide.domain.model.team import EVERYTHING, Team, Visibility
from decide.domain.views.schemas import StrandedJson
from decide.store.archive import access
from decide.store.archive.filters import Filter
from decide.store.decisions import indexes, reader
from decide.store.server.client import Redis

_NAMED = 5


async def questions(
    client: Redis, team: Team, visibility: Visibility, now: float
) -> list[StrandedJson]:
    """Groups them by audience (who may answer). One question is checked for each group."""
    groups: list[StrandedJson] = []
    start = "-"
    while members := await client.zrangebylex(indexes.AUDIENCES, start, "+", 0, _NAMED):
        key = members[0].partition(" ")[0]
        start = f"({key} ~"
        ids = [member.partition(" ")[2] for member in members if member.startswith(key)]
        first = await reader.get(client, ids[0])
        if not (first and visibility.sees_project(first.place.project)):
            continue
        if why := stranded.why(team, first, await _agents_among(client, team, first), now):
            count = await client.zlexcount(indexes.AUDIENCES, f"({key} ", start)
            groups.append({"decision_ids": ids, "count": count, "why": why})
    return groups


async def _agents_among(client: Redis, team: Team, decision: Decision) -> list[str]:
    """The assignees that are written as an agent's address, have a token, or have ever asked."""
    unknown = decision.assignment.unknown_assignees
    agents = [name for name in unknown if "/" in name or name in team.agent_tokens]
    others = [name for name in unknown if name not in agents]
    if not others:
        return agents
    asked = {name: Filter(labels=[f"requested_by:{name}"]) for name in others}

    def read(sql: "access.Session") -> list[str]:
        return [name for name in asked if sql.history.count(EVERYTHING, asked[name], limit=1)]

    with contextlib.suppress(ArchiveDown):  # Without the archive, each of them may have asked.
        others = await access.read(client, read, access.SHORT_TIMEOUT)
    return agents + others
