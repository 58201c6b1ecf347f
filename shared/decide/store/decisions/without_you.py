"""The dashboard's "decided without you": recent answers that no person gave."""

from collections import defaultdict

from decide.domain.limits import DAY
from decide.domain.model.decision import Decision
from decide.domain.model.team import Team, Visibility
from decide.domain.views import as_json
from decide.domain.views.schemas import GroupJson
from decide.store.archive import access
from decide.store.archive.filters import Filter
from decide.store.rules import listing
from decide.store.server.client import Redis
from decide.store.server.connection import now

DAYS = 7
_RULES = 20
_DEFAULTS = 200
_SHOWN = 3
"""The most rules and other answers that are read, and the most decisions that a group names."""


async def groups(client: Redis, team: Team, visibility: Visibility) -> list[GroupJson]:
    """A group for each rule, policy and precedent, and each project's deadlines, latest first."""
    start = await now(client) - DAYS * DAY
    rules = await listing.used_since(client, team, visibility, start, _RULES)
    in_advance = [policy.name for policy in team.policies.policies if policy.then != "ask"]

    def read(sql: "access.Session") -> list[GroupJson]:
        listed = []
        for rule in rules:
            uses = Filter(rule=rule["id"], since=start)
            if latest := sql.history.first(visibility, uses, _SHOWN, newest=True):
                count = sql.history.count_uses(visibility, rule["id"], start)
                listed.append(as_json.group_json(latest, count, rule))
        for policy in in_advance:
            uses = Filter(policy=policy, authority="policy", since=start)
            if latest := sql.history.first(visibility, uses, _SHOWN, newest=True):
                count = sql.history.count(visibility, uses)
                listed.append(as_json.group_json(latest, count, None))
        alike: defaultdict[tuple[str | None, ...], list[Decision]] = defaultdict(list)
        defaulted = Filter(is_defaulted=True, since=start)
        for decision in sql.history.first(visibility, defaulted, _DEFAULTS, newest=True):
            alike[decision.precedent, decision.place.project].append(decision)
        listed += [as_json.group_json(group[:_SHOWN], len(group), None) for group in alike.values()]
        return sorted(listed, key=lambda group: group["last_at"], reverse=True)

    return await access.read(client, read)
