"""The dashboard's "decided without you": recent answers that no person gave.

They came from a standing rule, a policy, a deadline, an agent, or a precedent: a person's earlier
answer on the same topic.
"""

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
"""How far back it looks."""
_MAX_RULES = 20
"""The most rules that get a group. Those used last are taken."""
_MAX_DEFAULTED = 200
"""The most answers by a deadline or a precedent, and by agents, that are read and counted."""
_EXAMPLES_PER_GROUP = 3
"""The most decisions that a group names."""


async def groups(client: Redis, team: Team, visibility: Visibility) -> list[GroupJson]:
    """A group for each rule, policy, precedent, agent and project's deadlines, latest first."""
    start = await now(client) - DAYS * DAY
    rules = await listing.used_since(client, team, visibility, start, _MAX_RULES)
    # Only a policy that allows or denies gives an answer itself.
    policy_names = [policy.name for policy in team.policies.policies if policy.then != "ask"]

    def read(sql: "access.Session") -> list[GroupJson]:
        listed = []
        for rule in rules:
            uses = Filter(rule=rule["id"], since=start)
            if latest := sql.history.first(visibility, uses, _EXAMPLES_PER_GROUP, newest=True):
                count = sql.history.count_uses(visibility, rule["id"], start)
                listed.append(as_json.group_json(latest, count, rule))
        for policy_name in policy_names:
            uses = Filter(policy=policy_name, authority="policy", since=start)
            if latest := sql.history.first(visibility, uses, _EXAMPLES_PER_GROUP, newest=True):
                count = sql.history.count(visibility, uses)
                listed.append(as_json.group_json(latest, count, None))
        # `precedent` is the ID of the decision whose answer was reused, and None for a deadline.
        alike: defaultdict[tuple[str | None, ...], list[Decision]] = defaultdict(list)
        defaulted = Filter(is_defaulted=True, since=start)
        for decision in sql.history.first(visibility, defaulted, _MAX_DEFAULTED, newest=True):
            alike[decision.precedent, decision.place.project].append(decision)
        by_agents = Filter(authority="agent", status="resolved", since=start)
        for decision in sql.history.first(visibility, by_agents, _MAX_DEFAULTED, newest=True):
            alike["agent", decision.ended_by, decision.place.project].append(decision)
        listed += [
            as_json.group_json(group[:_EXAMPLES_PER_GROUP], len(group), None)
            for group in alike.values()
        ]
        return sorted(listed, key=lambda group: group["last_at"], reverse=True)

    return await access.read(client, read)
