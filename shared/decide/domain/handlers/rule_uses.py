"""Applies standing rules to a tool call (an action), when it is asked or while it is pending.

A finding is one thing that the call does, such as writing a file. The call is allowed when rules
cover every finding. A finding with a `guard`, such as reading a secret, needs a person. Only a rule
for its path can ever cover it.

An offer is a rule proposed to the approver, to cover the rest. The judgement is the stored summary
of the findings and offers, which the approver is shown.
"""

import contextlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from decide.domain.errors import BadInput
from decide.domain.handlers import answers, drafts, permissions, policy_checks, rule_making, safety
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import THE_SERVICE, handles
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import Verdict
from decide.domain.model.parts import Answer
from decide.domain.model.team import Team
from decide.domain.tool_calls import offers, scopes
from decide.domain.tool_calls.calls import Call
from decide.domain.tool_calls.findings import Finding, Words
from decide.domain.tool_calls.judgements import Judgement, judgement_of
from decide.domain.tool_calls.rules import Rule


class Coverage(NamedTuple):
    """What the rules say of an action."""

    answering: list[Rule]
    """One rule that denies the call, or those that together allow it. Empty if a person decides."""
    uncovered: list[Finding]
    may_be_denied: bool = False
    """Whether a deny rule might match, which is enough to stop any rule from allowing it."""

    @property
    def verdict(self) -> Verdict:
        if not self.answering:
            return "ask"
        return "deny" if self.answering[0].deny else "allow"


def coverage(team: Team, decision: Decision, call: Call, rules: Iterable[Rule]) -> Coverage:
    """Matches the call against `rules`, the active rules that are indexed under `call.keys`.

    They must come from an `in_force`, which drops the allow rules of makers who have left.
    """
    asker = decision.requestors[0]
    is_insider = team.visibility(asker).sees_project(call.project)

    def could_answer(rule: Rule) -> bool:
        """Whether the rule's maker could give its answer alone, and one option says it."""
        # Of a departed maker's rules only the deny rules get here, and those go on applying.
        outlives_its_maker = not team.is_current(rule.by, rule.generation)
        maker_may_answer = decision.is_for(rule.by) and team.belongs(rule.by, decision)
        # In a private project, a rule allows nothing to an outsider that it does not name.
        may_allow = not decision.bars(rule.by) and (is_insider or rule.agent is not None)
        return (
            (outlives_its_maker or maker_may_answer)
            and (rule.deny or may_allow)
            and decision.meanings.count(_option_meaning(rule)) == 1
        )

    for_the_asker = [rule for rule in rules if rule.is_for(asker)]
    allowing = [rule for rule in for_the_asker if not rule.deny and could_answer(rule)]
    used: dict[str, Rule] = {}
    uncovered = []
    for finding in call.analysis.findings:
        if not finding.needs_a_rule:
            continue
        candidates = (*used.values(), *allowing)  # Prefer a rule that is already used.
        covering = (rule for rule in candidates if call.is_allowed_by(rule.scope, finding))
        if first := next(covering, None):
            used[first.id] = first
        else:
            uncovered.append(finding)
    denials = [rule for rule in for_the_asker if rule.deny and call.may_be_denied_by(rule.scope)]
    if denials:
        # Only a certain match rejects the call. A possible one leaves it to a person.
        certain = [rule for rule in denials if call.is_denied_by(rule.scope) and could_answer(rule)]
        return Coverage(certain[:1], uncovered, may_be_denied=True)
    if uncovered or safety.why_a_person(decision, "rule"):
        return Coverage([], uncovered)
    return Coverage(list(used.values()), [])


def _option_meaning(rule: Rule) -> str:
    return "refuses" if rule.deny else "approves"


def rules_for(ledger: Ledger, call: Call | None) -> list[Rule]:
    in_force = rule_making.in_force(ledger, call.keys if call else [])
    return [rule for listed in in_force.values() for rule in listed]


def judged(
    ledger: Ledger,
    draft: Decision,
    call: Call | None,
    rules: Iterable[Rule],
    proposed_prefixes: Sequence[str] = (),
) -> tuple[Decision, Answer | None]:
    """Adds the call's analysis and offers to a new decision, and returns any answer by rules."""
    if call is None:
        return draft, None
    team = ledger.env.team
    if draft.policy:  # A rule can still deny the call, but none can allow it.
        denials = [rule for rule in rules if rule.deny]
        guarded = [finding for finding in call.analysis.findings if finding.guard]
        draft = draft.but(judgement=judgement_of(call, guarded))
        answering = coverage(team, draft, call, denials).answering if denials else []
        return draft, _answer_by_rules(ledger, draft, answering)
    covered = coverage(team, draft, call, rules)
    judgement = judgement_of(call, covered.uncovered)
    # Offer no rule that could not have allowed this call. `fresh` means that its asker wants a
    # person's approval, whatever the rules say.
    if covered.uncovered and not (covered.may_be_denied or draft.fresh):
        offered = offers.for_effects(
            call, covered.uncovered, _parse_valid_prefixes(proposed_prefixes)
        )
        if draft.action and draft.action.read_only is not None:
            is_read_only = draft.action.read_only
            offered = offers.for_a_described_tool(call, offered, is_read_only=is_read_only)
        judgement = _with_offers(judgement, offered, rule_making.agent_for(team, draft))
    return draft.but(judgement=judgement), _answer_by_rules(ledger, draft, covered.answering)


def _parse_valid_prefixes(prefixes: Sequence[str]) -> list[Words]:
    readable = []
    for written in prefixes:
        with contextlib.suppress(BadInput):
            readable.append(scopes.prefix_in(written))
    return readable


def _with_offers(judgement: Judgement, offered: list[scopes.Scope], agent: str | None) -> Judgement:
    """Stores the offers. One for the exact call is only a flag, so as not to copy its arguments."""
    is_exact = any(scope.args is not None for scope in offered)
    stored = () if is_exact else tuple(offered)
    return judgement.but(offers=stored, offers_the_call=is_exact, offers_agent=agent)


def is_open_to_rules(decision: Decision) -> bool:
    """Whether a rule may answer: no person has taken it up, and one answer would settle it."""
    person_is_involved = (
        decision.has_a_persons_comment or decision.voting.votes or decision.lineage.reverses
    )
    return decision.is_open and not (person_is_involved or decision.needs_several_people)


def _answer_by_rules(ledger: Ledger, decision: Decision, rules: Sequence[Rule]) -> Answer | None:
    if not (rules and is_open_to_rules(decision)):
        return None
    return Answer(
        chosen=(decision.meanings.index(_option_meaning(rules[0])) + 1,),
        by=rules[0].by,
        at=ledger.now,
        authority="rule",
        rules=tuple(rule.id for rule in rules),
    )


class ApplyRules(Change, frozen=True):
    verb = "apply_rules"


@handles(ApplyRules, by=THE_SERVICE, to="apply a rule")
def apply_rules(ledger: Ledger, command: ApplyRules) -> Decision:
    """Tries the rules again on a pending call, since one may have been made after it was asked."""
    decision = ledger.decision(command.decision_id)
    permissions.must_be_open(decision)
    if decision.action is None:
        return decision
    call = decision.place.call(decision.action.tool, decision.action.args, ledger.env.data_folder)
    rules = rules_for(ledger, call)
    # Decide under today's danger patterns and policies, so that no rule allows what they now put
    # to a person. That copy is not stored: a new policy may also need other assignees, and
    # `policy_checks.matched_again` sets both together when a person approves.
    checked = drafts.checked_again(decision, ledger.env.never_auto)
    checked = checked.but(policy=policy_checks.demanded(ledger, decision))
    covered = coverage(ledger.env.team, checked, call, rules)
    # Show the approver what is still uncovered. Under a policy, rules cover nothing.
    if decision.judgement and not checked.policy:
        decision = decision.but(
            judgement=decision.judgement.with_effects_of(call, covered.uncovered)
        )
        ledger.put(decision)
    answer = _answer_by_rules(ledger, checked, covered.answering)
    return answers.settle(ledger, decision, answer) if answer else decision
