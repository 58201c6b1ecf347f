"""Lists the policies in force, and tries new ones on past calls."""

import asyncio
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from decide.domain.handlers import policy_uses, rule_uses
from decide.domain.handlers.ledger import Environment
from decide.domain.model.decision import Decision
from decide.domain.model.field_groups import Assignment
from decide.domain.model.kinds import Verdict
from decide.domain.model.policies import Policy, Spending
from decide.domain.model.team import Team, Visibility
from decide.domain.tool_calls.calls import Call
from decide.domain.tool_calls.rules import Rule
from decide.domain.views.schemas import BudgetJson, PolicyJson, ReplayJson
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


async def trial(
    client: Redis, current: Environment, new: Environment, visibility: Visibility, since: str
) -> ReplayJson:
    """The past calls on which the new policies and the current ones disagree."""
    past = await past_calls.latest(client, visibility, since)
    before = _Replay(current)
    after = _Replay(new)
    changed = []
    for decision in sorted(past.decisions, key=lambda decision: decision.created_at):
        draft = _as_a_draft(decision)
        assert draft.action
        call = draft.place.call(draft.action.tool, draft.action.args, current.data_folder)
        if current.team.policies.for_tool(call.tool) or new.team.policies.for_tool(call.tool):
            rules = await listing.in_force(client, current.team, call.keys)
            old_result = before.result(draft, call, rules)
            new_result = after.result(draft, call, rules)
            if new_result.demand != old_result.demand:
                row = past_calls.changed_json(decision, new_result.verdict)
                row["policy"] = new_result.policy
                row["assignees"] = list(new_result.people)
                row["quorum"] = new_result.quorum
                changed.append(row)
        await asyncio.sleep(0)  # So that other requests are not kept waiting.
    return {"calls": len(past.decisions), "more": past.has_more, "changed": changed[::-1]}


def _as_a_draft(decision: Decision) -> Decision:
    """The call as it was asked, before any policy gave it people or a quorum."""
    if decision.policy is None:
        return decision
    assignment = Assignment() if decision.has_policy_assignees else decision.assignment
    action = decision.action
    if action and decision.edit:
        action = action.model_copy(update={"args": decision.edit.asked_args})
    quorum = decision.policy.asked_quorum
    return decision.but(action=action, policy=None, quorum=quorum, assignment=assignment)


class _Result(NamedTuple):
    verdict: Verdict
    policy: str | None
    people: tuple[str, ...] = ()
    quorum: int | None = None

    @property
    def demand(self) -> object:
        return self.verdict, frozenset(self.people), self.quorum


class _Replay:
    """Decides past calls again in memory, oldest first. Each budget starts full."""

    def __init__(self, env: Environment) -> None:
        self._env = env
        self._spent: dict[str, Spending] = {}

    def result(self, draft: Decision, call: Call, rules: list[Rule]) -> _Result:
        team = self._env.team
        named = draft.assignment.assignees
        match = policy_uses.match_for(
            self._env,
            draft,
            call,
            rules,
            names_people=bool(named) and not draft.assignment.project_has_assignees,
            within_budget=partial(self._spend, draft.created_at),
        )
        if match is None:
            verdict = rule_uses.coverage(team, draft, call, rules).verdict
            return (
                _Result("ask", None, named, draft.quorum)
                if verdict == "ask"
                else _Result(verdict, None)
            )
        terms = match.applied(draft.quorum)
        if terms.then != "ask":
            return _Result(terms.then, terms.name)
        people = team.approvers(terms, draft.place.project) or named
        return _Result("ask", terms.name, people, terms.quorum_needed)

    def _spend(self, moment: float, policy: Policy, cost: Decimal) -> bool:
        """Takes the cost from the policy's budget, and returns False if it does not fit."""
        if policy.budget is None:
            return True
        spending = self._spent.get(policy.name, Spending(id=policy.name))
        if cost > spending.left(policy.budget, moment):
            return False
        self._spent[policy.name] = spending.plus(cost, policy.budget, moment)
        return True
