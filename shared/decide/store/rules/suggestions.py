"""Suggests a rule where people keep approving like calls, and have never refused one."""

from collections import defaultdict
from collections.abc import Collection

from decide.domain.errors import ArchiveDown, NotFound
from decide.domain.handlers import rule_uses
from decide.domain.limits import DAY
from decide.domain.model.decision import Decision
from decide.domain.model.rule_bodies import NewRule
from decide.domain.model.team import Team, Visibility
from decide.domain.tool_calls.rules import RuleList
from decide.domain.tool_calls.scopes import Scope
from decide.domain.views.schemas import SuggestionJson
from decide.domain.views.standing_rules import suggestion_json
from decide.store.archive import access
from decide.store.archive.rows import Approval
from decide.store.decisions import reader, records
from decide.store.rules import listing
from decide.store.server.client import Redis
from decide.store.server.connection import now

APPROVALS_NEEDED = 5
_LOOKS_BACK = 30 * DAY
_MAX_APPROVALS_READ = 2000


async def suggested(
    client: Redis,
    team: Team,
    visibility: Visibility,
    among: Collection[str] | None = None,
    timeout: float = access.TIMEOUT,
) -> list[SuggestionJson]:
    """The suggestions, best supported first. `among` keeps to the scopes with those IDs."""
    since = await now(client) - _LOOKS_BACK
    latest = await access.read(
        client, lambda sql: sql.history.approvals_since(since, _MAX_APPROVALS_READ), timeout
    )
    by_scope: defaultdict[str, list[Approval]] = defaultdict(list)
    for each in latest:
        if among is None or each.scope_id in among:
            by_scope[each.scope_id].append(each)
    suggestions = []
    for scope_id, evidence in by_scope.items():
        if len(evidence) < APPROVALS_NEEDED:
            continue
        if suggestion := await _suggestion(client, team, visibility, scope_id, evidence):
            suggestions.append(suggestion)
    return sorted(suggestions, key=lambda each: -each["approvals"])


async def hints(
    client: Redis, team: Team, visibility: Visibility, among: Collection[str] | None = None
) -> list[SuggestionJson]:
    """The same, or none while the archive is down, since a question must still open."""
    try:
        return await suggested(client, team, visibility, among, access.SHORT_TIMEOUT)
    except ArchiveDown:
        return []


async def _suggestion(
    client: Redis, team: Team, visibility: Visibility, scope_id: str, evidence: list[Approval]
) -> SuggestionJson | None:
    latest_ids = [each.decision_id for each in evidence[:APPROVALS_NEEDED]]
    latest = list((await reader.by_id(client, latest_ids)).values())
    scope = next((each for one in latest[:1] for each in one.offers if each.id == scope_id), None)
    if scope is None or not visibility.sees_project(scope.project):
        return None
    listed = await records.get(client, RuleList, scope.key) or RuleList(id=scope.key)
    approvals = sum(each.at > listed.revoked_at for each in evidence)
    if approvals < APPROVALS_NEEDED or scope_id in listed.dismissed:
        return None
    if not await _is_still_wanted(client, team, scope, latest[0]):
        return None
    return suggestion_json(scope, approvals, latest)


async def _is_still_wanted(client: Redis, team: Team, scope: Scope, decision: Decision) -> bool:
    """Whether the scope would cover something in that call which the rules in force do not."""
    call = decision.call
    assert call
    rules = await listing.in_force(client, team, call.keys)
    covered = rule_uses.coverage(team, decision, call, rules)
    return not covered.is_denied and any(
        call.is_allowed_by(scope, each) for each in covered.uncovered
    )


async def named(client: Redis, team: Team, visibility: Visibility, suggestion_id: str) -> NewRule:
    """The rule that a suggestion is for."""
    for each in await suggested(client, team, visibility, [suggestion_id]):
        return NewRule(
            **{name: value for name, value in each.items() if name in NewRule.model_fields}
        )
    raise NotFound("There is no such suggestion. See `decide rules suggest`.")
