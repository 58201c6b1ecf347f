"""Suggests a rule where people keep approving similar calls, and have never refused one."""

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
    for approval in latest:
        if among is None or approval.scope_id in among:
            by_scope[approval.scope_id].append(approval)
    suggestions = []
    for scope_id, evidence in by_scope.items():
        if len(evidence) < APPROVALS_NEEDED:
            continue
        if suggestion := await _suggestion(client, team, visibility, scope_id, evidence):
            suggestions.append(suggestion)
    return sorted(suggestions, key=lambda suggestion: -suggestion["approvals"])


async def hints(
    client: Redis, team: Team, visibility: Visibility, among: Collection[str] | None = None
) -> list[SuggestionJson]:
    """Like `suggested`, but empty while the archive is down, so that a page still opens."""
    try:
        return await suggested(client, team, visibility, among, access.SHORT_TIMEOUT)
    except ArchiveDown:
        return []


async def _suggestion(
    client: Redis, team: Team, visibility: Visibility, scope_id: str, evidence: list[Approval]
) -> SuggestionJson | None:
    latest_ids = [approval.decision_id for approval in evidence[:APPROVALS_NEEDED]]
    latest = list((await reader.by_id(client, latest_ids)).values())
    offers = latest[0].offers if latest else ()
    scope = next((offer for offer in offers if offer.id == scope_id), None)
    if scope is None or not visibility.sees_project(scope.project):
        return None
    listed = await records.get(client, RuleList, scope.key) or RuleList(id=scope.key)
    approvals = sum(approval.at > listed.revoked_at for approval in evidence)
    if approvals < APPROVALS_NEEDED or scope_id in listed.dismissed:
        return None
    if not await is_still_wanted(client, team, scope, latest[0]):
        return None
    return suggestion_json(scope, approvals, latest)


async def is_still_wanted(client: Redis, team: Team, scope: Scope, decision: Decision) -> bool:
    """Whether the scope would cover something in that call which the rules in force do not."""
    call = decision.call
    assert call
    rules = await listing.in_force(client, team, call.keys)
    covered = rule_uses.coverage(team, decision, call, rules)
    would_help = any(call.is_allowed_by(scope, part) for part in covered.uncovered)
    return would_help and not covered.may_be_denied


async def named(client: Redis, team: Team, visibility: Visibility, suggestion_id: str) -> NewRule:
    """The rule that a suggestion is for."""
    for suggestion in await suggested(client, team, visibility, [suggestion_id]):
        fields = NewRule.model_fields
        return NewRule(**{name: value for name, value in suggestion.items() if name in fields})
    raise NotFound("There is no such suggestion. See `decide rules suggest`.")
