"""Applies the operator's policies to a tool call as it is asked.

A request can add to what a policy demands, such as a higher quorum, but never lower it.
"""

from collections.abc import Iterable
from decimal import Decimal

from decide.domain.handlers import drafts, policy_matching, safety
from decide.domain.handlers.ledger import Environment, Ledger
from decide.domain.handlers.policy_matching import Match, MayAllow
from decide.domain.model.decision import Decision
from decide.domain.model.names import AUTO
from decide.domain.model.parts import Answer
from decide.domain.model.policies import Policy, Spending
from decide.domain.tool_calls.calls import Call
from decide.domain.tool_calls.findings import Guard
from decide.domain.tool_calls.rules import Rule

_ALLOWED_BY_NAME: tuple[Guard, ...] = ("outside", "default branch", "package", "plan")
"""Effects that no rule covers, and that a policy allows if it names the tool with no wildcard."""


def spending_of(ledger: Ledger, policy: Policy) -> Spending:
    return ledger.get(Spending, policy.name) or Spending(id=policy.name)


def has_room(ledger: Ledger, policy: Policy, cost: Decimal) -> bool:
    """Whether the policy's budget, if it has one, covers this cost."""
    budget = policy.budget
    return budget is None or cost <= spending_of(ledger, policy).left(budget, ledger.now)


def match_for(
    env: Environment,
    draft: Decision,
    call: Call,
    rules: Iterable[Rule],
    *,
    names_people: bool,
    within_budget: MayAllow,
) -> Match | None:
    """The policy for a new call. `names_people` is whether its request has assignees."""
    asker = draft.requestors[0]

    def may_allow(policy: Policy, cost: Decimal) -> bool:
        asks_for_people = names_people or draft.quorum or draft.waiting_for
        denials = (rule for rule in rules if rule.deny and rule.is_for(asker))
        if asks_for_people or any(call.may_be_denied_by(rule.scope) for rule in denials):
            return False
        return _needs_no_person(env, draft, call, policy) and within_budget(policy, cost)

    return policy_matching.first_match(env.team.policies, call, asker, may_allow)


def _needs_no_person(env: Environment, draft: Decision, call: Call, policy: Policy) -> bool:
    names_the_tool = call.tool in policy.tool
    outranked = _ALLOWED_BY_NAME if names_the_tool else ()
    if any(e.danger or e.guard not in (None, *outranked) for e in call.analysis.findings):
        return False
    if (
        names_the_tool
        and draft.never_auto
        and not drafts.matches_the_operators(draft, env.never_auto)
    ):
        draft = _without_the_patterns_kind(draft)
    return draft.meanings.count("approves") == 1 and not safety.why_a_person(draft, "policy")


def _without_the_patterns_kind(draft: Decision) -> Decision:
    """The call without the kind that a danger pattern gave it."""
    return draft.but(kind="confirmation", never_auto=None) if draft.never_auto else draft


def applied(
    ledger: Ledger, draft: Decision, call: Call | None, rules: Iterable[Rule], *, names_people: bool
) -> tuple[Decision, Answer | None]:
    """Puts a new call under its policy, if any, and returns the answer of an `allow` or `deny`."""
    if call is None or not ledger.env.team.policies.policies:
        return draft, None
    match = match_for(
        ledger.env,
        draft,
        call,
        rules,
        names_people=names_people,
        within_budget=lambda policy, cost: has_room(ledger, policy, cost),
    )
    if match is None:
        return draft, None
    policy = match.policy
    terms = match.applied(draft.quorum)
    draft = draft.but(policy=terms, quorum=terms.quorum_needed)
    if policy.then == "ask":
        return draft, None
    answer = Answer(by=AUTO, at=ledger.now, authority="policy")
    if policy.then == "deny":
        if "refuses" not in draft.meanings:  # Its asker gave it no such option.
            return draft, answer.but(text="Denied")
        return draft, answer.but(chosen=(draft.meanings.index("refuses") + 1,))
    if policy.budget:
        ledger.put(spending_of(ledger, policy).plus(match.cost, policy.budget, ledger.now))
    approval = answer.but(chosen=(draft.meanings.index("approves") + 1,))
    return _without_the_patterns_kind(draft), approval
