"""What rules, deadlines and precedents have answered lately, in groups."""

from collections import defaultdict

from decide.domain.limits import DAY
from decide.domain.model.decision import Decision
from decide.domain.model.team import Sight, Team
from decide.domain.views import as_json
from decide.domain.views.schemas import GroupJson
from decide.store.decisions import indexes, reader, seen, sizes
from decide.store.decisions.ways import Span
from decide.store.rules import listing
from decide.store.server.client import Redis
from decide.store.server.connection import now

DAYS = 7
_RULES, _DEFAULTS, _SHOWN = 20, 200, 3
"""The most rules and other answers that are read, and the most decisions that a group names."""


async def groups(client: Redis, team: Team, sight: Sight) -> list[GroupJson]:
    """A group for each rule, each precedent and each project's deadlines, the latest first."""
    start = await now(client) - DAYS * DAY
    since, found = Span(f"[{indexes.stamp(start)}", newest=True), list[GroupJson]()
    for rule in await listing.used_since(client, team, sight, start, _RULES):
        index = indexes.rule(rule["id"])
        if latest := await _latest(client, Sight(sight.actor), index, since, _SHOWN):
            count = (await sizes.exactly(client, [index], since))[index]
            found.append(as_json.group_json(latest, count, rule))
    alike: defaultdict[tuple[str | None, ...], list[Decision]] = defaultdict(list)
    for each in await _latest(client, sight, indexes.DEFAULTED, since, _DEFAULTS):
        alike[each.precedent, each.place.project].append(each)
    found += [as_json.group_json(each[:_SHOWN], len(each), None) for each in alike.values()]
    return sorted(found, key=lambda group: group["last_at"], reverse=True)


async def _latest(
    client: Redis, sight: Sight, index: str, since: Span, most: int
) -> list[Decision]:
    members = await seen.first(client, sight, [index], most, since)
    return list((await reader.by_id(client, map(indexes.id_in, members))).values())
