"""Creates, expires and revokes standing rules, which allow or deny tool calls in advance.

A rule's scope is the set of calls that it matches. An offer is a scope that the service proposes to
the person who approves a call. A `RuleList` indexes the rules whose scopes share a lookup key.

`must_be_present` refuses a person's stored credential that is used with no terminal (`unattended`),
as an agent could use it. It guards each change that lets more calls through.
"""

import math
from typing import Any, Literal

from decide.domain import limits, times
from decide.domain.errors import BadInput, NotAllowed, NotFound
from decide.domain.handlers import ids, safety
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import PEOPLE, THE_SERVICE, handles
from decide.domain.model import names
from decide.domain.model.bodies import Always
from decide.domain.model.commands import Command
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Answer
from decide.domain.model.rule_bodies import NewRule
from decide.domain.model.team import Team
from decide.domain.text import shorten
from decide.domain.tool_calls import judgements, scopes
from decide.domain.tool_calls.calls import Call
from decide.domain.tool_calls.offers import for_effects
from decide.domain.tool_calls.rules import Rule, RuleList
from decide.domain.tool_calls.scopes import Scope


class AddRule(Command, frozen=True):
    verb = "add_rule"
    rule: NewRule


@handles(AddRule, by=PEOPLE, to="make a rule")
def add_rule(ledger: Ledger, command: AddRule) -> None:
    new = command.rule
    scope = _checked_scope(ledger, new)
    _store_rule(ledger, scope, agent=new.agent, deny=new.deny, duration=new.duration, source=None)


def _checked_scope(ledger: Ledger, new: NewRule) -> Scope:
    if not ledger.visibility.sees_project(new.project):
        raise NotAllowed(f"{new.project} is a private project. Only its members make its rules.")
    return new.scope()


def from_answer(ledger: Ledger, decision: Decision, answer: Answer, always: Always) -> list[Rule]:
    """Makes the rules that give this answer from now on: to the call, a prefix, or its offers."""
    ledger.actor.must_be_person("make a rule")
    if not (decision.is_for(answer.by) and ledger.visibility.sees_project(decision.place.project)):
        raise NotAllowed("Only someone to whom such calls are put can make a rule for them.")
    if decision.action is None or not answer.chosen:
        raise BadInput("A rule is for tool calls, and goes with Approve or Reject. Leave it out.")
    allows = safety.effect(decision, safety.ending_of(answer)).releases
    if allows and decision.kind == "destructive":
        raise BadInput(
            f"{decision.id} is destructive, so no rule can allow it. Approve it this once."
        )
    if allows and decision.policy:
        raise BadInput(
            f"The policy “{decision.policy.name}” puts such calls to people, so no rule can allow "
            "them. Approve it this once."
        )
    if always.offers:
        if not allows or (answer.args is not None and not always.for_edit):
            raise BadInput("An offer goes with the approval of the call as it was asked.")
        offered = offers_for(decision, answer.args, ledger.env.data_folder)
        chosen = _select_offers(decision, offered, always.offers)
    else:
        args = decision.action.args if answer.args is None else answer.args
        call = decision.place.call(decision.action.tool, args, ledger.env.data_folder)
        chosen = [_scope_for_call(call, always.prefix, allows=allows)]
    agent = agent_for(ledger.env.team, decision)
    return [
        _store_rule(
            ledger,
            scope,
            agent=agent,
            deny=not allows,
            duration=always.duration,
            source=decision.id,
        )
        for scope in chosen
    ]


def offers_for(
    decision: Decision, edited_args: dict[str, Any] | None, data_folder: str | None
) -> list[Scope]:
    """The rules to propose with an approval. After an edit, they are for the edited call."""
    if edited_args is None or not (decision.action and decision.offers):
        return decision.offers
    if all(offer.any_args for offer in decision.offers):
        return decision.offers
    call = decision.place.call(decision.action.tool, edited_args, data_folder)
    return for_effects(call, [each for each in call.analysis.findings if each.needs_a_rule], ())


def _select_offers(
    decision: Decision, offers: list[Scope], numbers: Literal["all"] | list[int]
) -> list[Scope]:
    if not offers:
        raise BadInput(f"No rule is offered for {decision.id}. Approve it this once.")
    if numbers == "all":
        return offers
    if missing := [number for number in numbers if not 1 <= number <= len(offers)]:
        raise BadInput(f"There is no offer {missing[0]}. See them with: decide show {decision.id}")
    return [offers[number - 1] for number in dict.fromkeys(numbers)]


def _scope_for_call(call: Call, prefix: str | None, *, allows: bool) -> Scope:
    """The scope for commands with this prefix or, with no prefix, for exactly this call."""
    if prefix is not None:
        words = scopes.prefix_in(prefix)
        if not call.starts_with(words):
            raise BadInput(f"No command in this call starts with {shorten(prefix, 60)!r}.")
        return call.scope(tool=call.tool, prefix=words)
    # A finding is one effect of the call. One with a `guard` is too risky for this kind of rule.
    guarded = [finding for finding in call.analysis.findings if finding.guard]
    if allows and guarded:
        raise BadInput(
            f"This call {judgements.in_words(guarded, call)}. That always needs a person, so "
            "approve it this once."
        )
    return call.exactly


def agent_for(team: Team, decision: Decision) -> str | None:
    """The agent pattern for a rule that is made from this decision. None means any agent.

    The rule is limited to the asker if there is no project, or the asker is not a member of it.
    """
    asker = decision.requestors[0]
    project = decision.place.project
    if project and team.visibility(asker).sees_project(project):
        return None
    return names.as_pattern(asker.name)


def _store_rule(
    ledger: Ledger,
    scope: Scope,
    *,
    agent: str | None,
    deny: bool,
    duration: str | float | None,
    source: str | None,
) -> Rule:
    """Adds a rule. If its maker already has the same one, that gets the new expiry instead."""
    if not deny:
        ledger.actor.must_be_present("make a rule that allows calls")
    maker = ledger.actor.name
    existing = in_force(ledger, [scope.key]).get(scope.key, [])
    expires_at = None if duration is None else ledger.now + times.duration(duration)
    same_scope = (rule for rule in existing if rule.scope.id == scope.id)
    own = (rule for rule in same_scope if _is_by_the_sender(ledger, rule))
    rule = next((rule for rule in own if (rule.agent, rule.deny) == (agent, deny)), None)
    # This can refuse only a deny rule, since an allow rule has passed the same check above.
    if rule and (expires_at or math.inf) < (rule.expires_at or math.inf):
        ledger.actor.must_be_present(f"shorten the denial {rule.id}")
    if rule is None:
        if len(existing) >= limits.RULES_FOR_A_SCOPE:
            raise BadInput(
                f"There are already {limits.RULES_FOR_A_SCOPE} rules like this one, which is the "
                "limit. Revoke some, or make a wider one."
            )
        rule_id = ids.new_rule_id(ledger)
        terms = {"agent": agent, "deny": deny, "source": source, "created_at": ledger.now}
        rule = Rule(id=rule_id, scope=scope, by=maker, generation=ledger.actor.generation, **terms)
        listed = ledger.get(RuleList, scope.key) or RuleList(id=scope.key)
        ledger.put(listed.but(rules=(*(other.id for other in existing), rule_id)))
    rule = rule.but(expires_at=expires_at)
    ledger.put(rule)
    ledger.rule_id = rule.id
    return rule


def _is_by_the_sender(ledger: Ledger, rule: Rule) -> bool:
    """Whether the command's sender made the rule, and has had their access ever since."""
    return rule.by == ledger.actor.name and rule.generation == ledger.actor.generation


def in_force(ledger: Ledger, keys: list[str]) -> dict[str, list[Rule]]:
    """The rules that apply now, by their scope's key. The commit checks that none has changed.

    Any that it finds past their expiry are marked as expired.
    """
    ledger.need((RuleList, key) for key in keys)
    lists = [rule_list for key in keys if (rule_list := ledger.get(RuleList, key))]
    ledger.need((Rule, rule_id) for listed in lists for rule_id in listed.rules)

    applying: dict[str, list[Rule]] = {listed.id: [] for listed in lists}
    for listed in lists:
        for rule in filter(None, (ledger.get(Rule, rule_id) for rule_id in listed.rules)):
            _mark_if_expired(ledger, rule, ledger.now)
            # `upholds` drops an allow rule once its maker's access has been revoked.
            if rule.stands_at(ledger.now) and ledger.env.team.upholds(rule):
                applying[listed.id].append(rule)
    return applying


def _mark_if_expired(ledger: Ledger, rule: Rule, moment: float) -> None:
    """Marks an allow rule that has expired, so that a clock set back cannot revive it."""
    if rule.awaits_expiry and not rule.stands_at(moment):
        ledger.put(rule.but(expired=True))


class ExpireRule(Command, frozen=True):
    verb = "expire_rule"
    rule_id: str
    seen_at: float
    """When the scheduler found it past its expiry. The clock may have gone back since."""


@handles(ExpireRule, by=THE_SERVICE, to="end an expired rule")
def expire_rule(ledger: Ledger, command: ExpireRule) -> None:
    if rule := ledger.get(Rule, command.rule_id):
        _mark_if_expired(ledger, rule, command.seen_at)


class DismissSuggestion(Command, frozen=True):
    verb = "dismiss_suggestion"
    rule: NewRule


@handles(DismissSuggestion, by=PEOPLE, to="dismiss a suggestion")
def dismiss_suggestion(ledger: Ledger, command: DismissSuggestion) -> None:
    scope = _checked_scope(ledger, command.rule)
    listed = ledger.get(RuleList, scope.key) or RuleList(id=scope.key)
    ledger.put(listed.but(dismissed=tuple(dict.fromkeys([*listed.dismissed, scope.id]))))


class RevokeRule(Command, frozen=True):
    verb = "revoke_rule"
    rule_id: str


@handles(RevokeRule, by=PEOPLE, to="revoke a rule")
def revoke_rule(ledger: Ledger, command: RevokeRule) -> None:
    """Ends a rule. Any person may end one that allows, since that only brings the question back."""
    rule = ledger.get(Rule, command.rule_id)
    actor = ledger.actor
    if rule is None or not ledger.visibility.sees_project(rule.scope.project):
        raise NotFound(
            f"There is no rule {shorten(command.rule_id, 60)!r}. See `decide rules list`."
        )
    if rule.deny:
        actor.must_be_present(f"revoke the denial {rule.id}")
    if not may_revoke(ledger, rule):
        raise NotAllowed(f"{rule.id} denies, so only an admin or its maker may revoke it.")
    revoke(ledger, rule)
    ledger.rule_id = rule.id


def may_revoke(ledger: Ledger, rule: Rule) -> bool:
    """Whether the command's sender may end this rule."""
    is_entitled = ledger.actor.role == "admin" or _is_by_the_sender(ledger, rule)
    return not rule.deny or (is_entitled and not ledger.actor.unattended)


def revoke(ledger: Ledger, rule: Rule) -> Rule:
    if rule.revoked_at is not None:
        return rule
    if listed := ledger.get(RuleList, rule.key):
        others = tuple(rule_id for rule_id in listed.rules if rule_id != rule.id)
        ledger.put(listed.but(rules=others, revoked_at=ledger.now))
    rule = rule.but(revoked_by=ledger.actor.name, revoked_at=ledger.now)
    ledger.put(rule)
    return rule
