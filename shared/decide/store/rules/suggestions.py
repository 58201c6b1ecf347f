"""Suggests a rule where people keep approving like calls, and have never refused one."""

from collections import defaultdict
from collections.abc import Collection

from decide.domain.errors import ArchiveDown
from decide.domain.limits import DAY
from decide.domain.model.team import Sight, Team
from decide.domain.tool_calls.rules import Scope
from decide.domain.views.schemas import SuggestionJson
from decide.domain.views.standing_rules import suggestion_json
from decide.store.decisions import indexes, reader, walking
from decide.store.decisions.ways import Span, Way
from decide.store.rules import listing
from decide.store.server.client import Redis
from decide.store.server.connection import now

APPROVALS_NEEDED = 5
_LOOKS_BACK, _MOST_READ = 30 * DAY, 2000


async def found(
    client: Redis, team: Team, sight: Sight, among: Collection[str] | None = None
) -> list[SuggestionJson]:
    """The suggestions, best supported first. `among` keeps to the scopes with those keys."""
    since = Span(f"[{indexes.stamp(await now(client) - _LOOKS_BACK)}", newest=True)
    approvals: defaultdict[str, list[str]] = defaultdict(list)
    for entry in await walking.first(client, Way([indexes.APPROVED_CALLS]), since, _MOST_READ):
        member, key = entry.split(" ")
        if among is None or key in among:
            approvals[key].append(member)
    suggestions = []
    for key, members in approvals.items():
        if len(members) >= APPROVALS_NEEDED and (
            one := await _suggestion(client, team, sight, key, members)
        ):
            suggestions.append(one)
    return sorted(suggestions, key=lambda each: -each["approvals"])


async def hints(
    client: Redis, team: Team, sight: Sight, among: Collection[str] | None = None
) -> list[SuggestionJson]:
    """The same, or none while the archive is down, since a question must still open."""
    try:
        return await found(client, team, sight, among)
    except ArchiveDown:
        return []


async def _suggestion(
    client: Redis, team: Team, sight: Sight, key: str, members: list[str]
) -> SuggestionJson | None:
    if await walking.first(client, Way([indexes.REFUSED_CALLS]), Span(f"({key} ", f"({key} ~"), 1):
        return None
    latest = await reader.by_id(client, map(indexes.id_in, members[:APPROVALS_NEEDED]))
    offered = (scope for each in latest.values() for scope in each.proposed_scopes)
    scope = next((each for each in offered if each.key == key), None)
    if scope is None or not sight.sees_project(scope.project):
        return None
    lists = await listing.lists(client, [each.key for each in _as_wide_or_wider(scope)])
    rules = await listing.by_id(
        client, team, sight, [name for each in lists.values() for name in each.rules]
    )
    if any(each["status"] == "active" and (each["deny"] or not each["agent"]) for each in rules):
        return None
    revoked = indexes.stamp(max((each.revoked_at for each in lists.values()), default=0))
    approvals = sum(member > revoked for member in members)
    if approvals < APPROVALS_NEEDED:
        return None
    return suggestion_json(scope, approvals, list(latest.values()))


def _as_wide_or_wider(scope: Scope) -> list[Scope]:
    shorter = (scope.prefix[:length] for length in range(1, len(scope.prefix)))
    return [scope, *(scope.model_copy(update={"prefix": each}) for each in shorter)]
