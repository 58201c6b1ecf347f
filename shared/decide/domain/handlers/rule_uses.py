"""Standing rules answer an action: as it is asked, or when a new rule finds it waiting."""

from collections.abc import Mapping, Sequence

from decide.domain.handlers import answers, drafts, permissions, rule_making, safety
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import PEOPLE, handles
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Answer
from decide.domain.model.team import Team
from decide.domain.tool_calls.rules import Rule


def covering(team: Team, decision: Decision, rules: Mapping[str, Sequence[Rule]]) -> list[Rule]:
    """The rules that answer an action: one that denies, or those that together allow it.

    `rules` are those in force, by their scope's key. With none that answers, it is for a person.
    """
    call, asker = decision.call, decision.requestors[0]
    if call is None or not rules or not _is_open_to_rules(decision):
        return []

    is_insider = team.sight(asker).sees_project(call.project)

    def could_answer(rule: Rule) -> bool:
        """Whether the rule's maker could give its answer alone, and one option says it."""
        has_left = not team.is_current(rule.by, rule.generation)  # Only a denial outlives that.
        may = has_left or (decision.is_for(rule.by) and team.belongs(rule.by, decision))
        # In a private project, a rule allows nothing to an outsider that it does not name.
        may_allow = not decision.bars(rule.by) and (is_insider or rule.agent is not None)
        return may and (rule.deny or may_allow) and decision.meanings.count(_meaning(rule)) == 1

    def at(keys: Sequence[str]) -> list[Rule]:
        return [each for key in keys for each in rules.get(key, ()) if each.is_for(asker)]

    if denials := [each for each in at(call.scope_keys()) if each.deny]:
        # Even a denial whose maker could not have answered keeps other rules from allowing.
        return [each for each in denials if could_answer(each)][:1]
    if safety.why_a_person(decision, "rule"):
        return []

    def allowing(keys: Sequence[str]) -> Rule | None:
        return next(filter(could_answer, at(keys)), None)

    if exact := allowing([call.exactly.key]):
        return [exact]
    by_command = list(map(allowing, call.keys_by_command())) if call.is_plain_command else []
    if not all(by_command):
        return []
    return list({each.id: each for each in by_command if each}.values())


def _is_open_to_rules(decision: Decision) -> bool:
    has_a_person_on_it = decision.has_a_persons_comment or decision.votes or decision.reverses
    return decision.is_open and not (has_a_person_on_it or decision.needs_several_people)


def _meaning(rule: Rule) -> str:
    return "refuses" if rule.deny else "approves"


def answer(
    ledger: Ledger, decision: Decision, in_force: Mapping[str, Sequence[Rule]]
) -> Answer | None:
    """The answer that the rules in force give, if they give one."""
    if not (rules := covering(ledger.policy.team, decision, in_force)):
        return None
    return Answer(
        chosen=(decision.meanings.index(_meaning(rules[0])) + 1,),
        by=rules[0].by,
        at=ledger.now,
        authority="rule",
        rules=tuple(each.id for each in rules),
    )


class ApplyRules(Change, frozen=True):
    verb = "apply_rules"


@handles(ApplyRules, by=PEOPLE, to="apply a rule")
def apply_rules(ledger: Ledger, command: ApplyRules) -> Decision:
    decision = ledger.decision(command.decision_id)
    permissions.must_be_open(decision)
    in_force = rule_making.in_force(ledger, decision.call.scope_keys() if decision.call else [])
    given = answer(ledger, drafts.checked_again(decision, ledger.policy.never_auto), in_force)
    return answers.settle(ledger, decision, given) if given else decision
