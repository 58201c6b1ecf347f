"""Lists the policies in force, and tries new ones on past calls."""

import asyncio
from collections.abc import Sequence
from decimal import Decimal

from decide.domain.handlers import policy_uses, rule_uses
from decide.domain.handlers.ledger import Environment
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import Verdict
from decide.domain.model.policies import Policy, Spending
from decide.domain.model.team import Team, Visibility
from decide.domain.views.schemas import BudgetJson, ChangedCallJson, PolicyJson, ReplayJson
from decide.store import keys
from decide.store.decisions import records
from decide.store.rules import listing, past_calls
from decide.store.server.client import Redis
from decide.store.server.connection import now


async def listed(client: Redis, team: Team, visibility: Visibility) -> list[PolicyJson]:
    """The policies in their order, without those for a project that the caller cannot see."""
    seen = [
        each for each in team.policies.policies if all(map(visibility.sees_project, each.project))
    ]
    if not seen:
        return []
    budgeted = [policy.name for policy in seen if policy.budget]
    spent = {each.id: each for each in await records.get_many(client, Spending, budgeted)}
    uses = await client.hmget(keys.POLICY_USES, [policy.name for policy in seen])
    moment = await now(client)
    return [
        _policy_json(policy, int(count or 0), spent.get(policy.name, Spending(id="")), moment)
        for policy, count in zip(seen, uses, strict=True)
    ]


def _policy_json(policy: Policy, uses: int, spending: Spending, moment: float) -> PolicyJson:
    budget: BudgetJson | None = None
    if terms := policy.budget:
        left = max(float(spending.left(terms, moment)), 0)
        budget = {"sum": terms.sum, "max": float(terms.max), "per": terms.per, "left": left}
    return {
        "name": policy.name,
        "tool": list(policy.tool),
        "agents": list(policy.agents),
        "project": list(policy.project),
        "when": policy.when,
        "then": policy.then,
        "assignees": list(policy.assignees),
        "quorum": policy.quorum,
        "valid_for": policy.valid_for,
        "budget": budget,
        "uses": uses,
    }


async def trial(client: Redis, env: Environment, visibility: Visibility, since: str) -> ReplayJson:
    """The past calls that the policies in `env` would decide otherwise. Budgets start full."""
    past = await past_calls.latest(client, visibility, since)
    replay = _Replay(client, env)
    changed = []
    for decision in sorted(past.decisions, key=lambda decision: decision.created_at):
        changed += await replay.changed(decision)
        await asyncio.sleep(0)  # So that other requests are not kept waiting.
    return {"calls": len(past.decisions), "more": past.has_more, "changed": changed[::-1]}


class _Replay:
    """Asks past calls again in memory, oldest first, and keeps count of the budgets."""

    def __init__(self, client: Redis, env: Environment) -> None:
        self._client = client
        self._env = env
        self._spent: dict[str, Spending] = {}

    async def changed(self, decision: Decision) -> list[ChangedCallJson]:
        team = self._env.team
        draft = _as_a_draft(decision)
        assert draft.action
        call = draft.place.call(draft.action.tool, draft.action.args, self._env.data_folder)
        if not (decision.policy or team.policies.for_tool(call.tool)):
            return []
        rules = await listing.in_force(self._client, team, call.keys)
        moment = decision.created_at

        def within_budget(policy: Policy, cost: Decimal) -> bool:
            spending = self._spent.get(policy.name, Spending(id=""))
            if policy.budget and cost > spending.left(policy.budget, moment):
                return False
            if policy.budget:
                self._spent[policy.name] = spending.plus(cost, policy.budget, moment)
            return True

        assignment = decision.assignment
        were_set = decision.has_policy_assignees or assignment.project_has_assignees
        names_people = bool(assignment.assignees) and not were_set
        match = policy_uses.match_for(
            self._env, draft, call, rules, names_people=names_people, within_budget=within_budget
        )
        people: Sequence[str] = () if decision.has_policy_assignees else assignment.assignees
        quorum = draft.quorum
        if match:
            verdict = match.policy.then
            terms = match.applied(draft.quorum)
            people = team.approvers(terms, draft.place.project) or people
            quorum = terms.quorum_needed
        elif decision.policy:
            verdict = rule_uses.coverage(team, draft, call, rules).verdict
        else:
            return []
        has_same_people = set(people) == set(assignment.assignees) and quorum == decision.quorum
        if verdict == _verdict_on(decision) and (verdict != "ask" or has_same_people):
            return []
        row = past_calls.changed_json(decision, verdict)
        row["policy"] = match.policy.name if match else None
        row["assignees"] = list(people) if verdict == "ask" else []
        row["quorum"] = quorum if verdict == "ask" else None
        return [row]


def _as_a_draft(decision: Decision) -> Decision:
    """The call before any policy applied. An edit that went to other people counts as asked."""
    action = decision.action
    if action and decision.edit:
        action = action.model_copy(update={"args": decision.edit.args})
    quorum = decision.policy.asked_quorum if decision.policy else decision.quorum
    return decision.but(action=action, policy=None, quorum=quorum)


def _verdict_on(decision: Decision) -> Verdict:
    if not decision.ruled_at_once:
        return "ask"
    return "allow" if decision.approved else "deny"
