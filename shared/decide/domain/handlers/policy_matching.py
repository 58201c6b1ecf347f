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

    A sender on the stream only claims its address, and must gain nothing by that. So nothing allows
    its call that depends on the address, or comes after an `ask` or `deny` that does. And an `ask`
    that depends on the address gives way to a stricter policy further on.
    """
    for_the_tool = [
        each for each in policies.for_tool(call.tool) if each.is_for_project(call.project)
    ]
    evaluator = Evaluator(call, asker.name)
    matches = []
    may_have_dodged_a_policy = False
    for policy in for_the_tool:
        rests_on_a_claim = asker.claimed and policy.depends_on_the_agent
        if policy.then != "allow":
            may_have_dodged_a_policy |= rests_on_a_claim
        elif rests_on_a_claim or may_have_dodged_a_policy:
            continue
        if not policy.is_for_agent(asker.name):
            continue
        try:
            if policy.when and not evaluator.is_true(policy.when):
                continue
            cost = _cost(policy, evaluator)
        except CannotEvaluate:
            candidates = [each for each in for_the_tool if each.is_for_agent(asker.name)]
            return Match(_fallback(policy, candidates), is_fallback=True)
        if policy.then != "allow" or may_allow(policy, cost):
            matches.append(Match(policy, cost))
            if not rests_on_a_claim:
                break
    return max(reversed(matches), key=lambda match: _strictness(match.policy), default=None)


def _cost(policy: Policy, evaluator: Evaluator) -> Decimal:
    if policy.budget is None or policy.budget.sum is None:
        return Decimal(1)
    return max(evaluator.number(policy.budget.sum), Decimal(0))  # No amount refills a budget.


def _strictness(policy: Policy) -> tuple[int, int, bool]:
    return ("allow", "ask", "deny").index(policy.then), policy.quorum, bool(policy.assignees)


def _fallback(failed: Policy, candidates: Sequence[Policy]) -> Policy:
    """The strictest candidate, for when an expression of `failed` has no value. Never `allow`."""
    strictest = max(candidates, key=_strictness)
    if strictest.then == "allow":
        return failed.model_copy(update={"then": "ask", "budget": None})
    equals = [each for each in candidates if _strictness(each) == _strictness(strictest)]
    if len({frozenset(each.assignees) for each in equals}) > 1:
        # Whichever of them were chosen, an asker could reach those people with odd arguments.
        return failed.model_copy(update={"then": "deny", "assignees": (), "quorum": 1})
    return strictest
