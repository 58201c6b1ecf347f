"""Finds the policy that decides a tool call: the first one that matches it."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

from decide.domain.model.actors import Actor
from decide.domain.model.conditions import CannotEvaluate, Evaluator
from decide.domain.model.parts import AppliedPolicy
from decide.domain.model.policies import Policy, PolicySet
from decide.domain.tool_calls.calls import Call

MayAllow = Callable[[Policy, Decimal], bool]
"""Whether a matching `allow` may let the call through at this cost. If not, it is passed over."""


class Match(NamedTuple):
    policy: Policy
    cost: Decimal = Decimal(0)
    """What the call takes from the policy's budget."""
    is_fallback: bool = False
    """Whether it applies because an expression could not be evaluated."""

    def applied(self, asked_quorum: int | None) -> AppliedPolicy:
        """The terms that a decision keeps. `asked_quorum` is the one in its request."""
        return AppliedPolicy(
            name=self.policy.name,
            then=self.policy.then,
            assignees=self.policy.assignees,
            quorum=self.policy.quorum,
            valid_for=self.policy.valid_for,
            is_fallback=self.is_fallback,
            asked_quorum=asked_quorum,
        )


def first_match(policies: PolicySet, call: Call, asker: Actor, may_allow: MayAllow) -> Match | None:
    """The policy that decides the call, or None if none does.

    A sender on the stream only claims its address. So a policy that depends on the address never
    allows its call, and asks only if no stricter one would apply to any other address.
    """
    for_the_tool = policies.for_tool(call.tool)
    candidates = [each for each in for_the_tool if each.is_for_asker(asker.name, call.project)]
    evaluator = Evaluator(call, asker.name)
    matches = []
    for policy in candidates:
        rests_on_a_claim = asker.claimed and policy.depends_on_the_agent
        if rests_on_a_claim and policy.then == "allow":
            continue
        try:
            if policy.when and not evaluator.is_true(policy.when):
                continue
            cost = _cost(policy, evaluator)
        except CannotEvaluate:
            return _fallback(policy, candidates)
        if policy.then != "allow" or may_allow(policy, cost):
            matches.append(Match(policy, cost))
            if not rests_on_a_claim:
                break
    return _strictest(matches) if matches else None


def _cost(policy: Policy, evaluator: Evaluator) -> Decimal:
    if policy.budget is None or policy.budget.sum is None:
        return Decimal(1)
    return max(evaluator.number(policy.budget.sum), Decimal(0))  # No amount refills a budget.


def _fallback(failed: Policy, candidates: Sequence[Policy]) -> Match:
    """What applies when an expression has no value. It never allows."""
    strictest = _strictest([Match(each) for each in candidates]).policy
    if strictest.then == "allow":
        strictest = failed.model_copy(update={"then": "ask", "budget": None})
    return Match(strictest, is_fallback=True)


def _strictest(matches: Sequence[Match]) -> Match:
    """A denial, or else the highest quorum. Of equals it takes the last, as tiers tend to rise."""

    def strictness(match: Match) -> tuple[int, int, bool]:
        policy = match.policy
        return ("allow", "ask", "deny").index(policy.then), policy.quorum, bool(policy.assignees)

    return max(reversed(matches), key=strictness)
