"""Dry runs of rules: the verdict on one call, or what a new rule would change for past calls."""

import asyncio
import secrets

from decide.domain.errors import NotAllowed
from decide.domain.handlers import requests, rule_uses
from decide.domain.handlers.ledger import Environment, Ledger
from decide.domain.model import names
from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import Verdict
from decide.domain.model.question import Question
from decide.domain.model.rule_bodies import CallToTest, RuleToTest
from decide.domain.model.team import Visibility
from decide.domain.tool_calls.rules import Rule
from decide.domain.validation import parse
from decide.domain.views import effects
from decide.domain.views.schemas import (
    ChangedCallJson,
    PolicyJson,
    ReplayJson,
    RuleJson,
    VerdictJson,
)
from decide.store.decisions.snapshot import Snapshot
from decide.store.rules import listing, past_calls, policies
from decide.store.server.client import Redis
from decide.store.server.connection import now


async def of_a_call(
    client: Redis, env: Environment, visibility: Visibility, given: CallToTest
) -> VerdictJson:
    """Runs a request for the call through the real handler, and commits nothing."""
    if not visibility.sees_project(given.project):
        raise NotAllowed(f"{given.project} is a private project. Only its members try its rules.")
    asker = visibility.actor
    if given.agent is not None:
        asker.must_be_person("try a call as another agent")
        asker = Actor(name=names.checked(given.agent, "The agent"), role="agent", credential="test")
    place = given.model_dump(exclude={"tool", "args", "agent"})
    question = parse(Question, place | {"action": {"tool": given.tool, "args": given.args}})
    decision = await _asked(client, env, asker, question)
    rules = decision.answer.rules if decision.answer else ()
    verdict: Verdict = "allow" if decision.approved else "deny"
    policy = decision.policy.name if decision.policy else None
    by: list[RuleJson | PolicyJson] = [*await listing.by_id(client, env.team, visibility, rules)]
    if policy and not rules:
        by += [
            e for e in await policies.listed(client, env.team, visibility) if e["name"] == policy
        ]
    return {
        "verdict": verdict if decision.answer else "ask",
        "policy": policy,
        "policy_is_fallback": bool(decision.policy and decision.policy.is_fallback),
        "assignees": [] if decision.answer else list(decision.assignment.assignees),
        "quorum": decision.quorum,
        "effects": effects.effects_json(decision),
        "effects_in_words": effects.words_json(decision),
        "destructive": decision.never_auto,
        "by": by,
        "offers": effects.offers_json(decision),
    }


async def _asked(client: Redis, env: Environment, asker: Actor, question: Question) -> Decision:
    snapshot = Snapshot()
    moment = await now(client)
    seed = secrets.token_hex(8)

    def ask() -> Decision:
        ledger = Ledger(snapshot.known, moment, asker, seed, env)
        return requests.ask(ledger, requests.Ask(question=question))

    return await snapshot.run(client, ask)


async def of_a_rule(
    client: Redis, env: Environment, visibility: Visibility, given: RuleToTest
) -> ReplayJson:
    """The past calls for which today's rules, with this one added, give another verdict."""
    new = given.rule
    maker = visibility.actor
    maker.must_be_person("try a rule")
    terms = {"agent": new.agent, "deny": new.deny, "generation": maker.generation}
    rule = Rule(id="", scope=new.scope(), by=maker.name, created_at=0, **terms)
    past = await past_calls.latest(client, visibility, given.since, new.project or None)
    changed = []
    for decision in past.decisions:
        changed += await _changed(client, env, decision, rule)
        await asyncio.sleep(0)  # So that other requests are not kept waiting.
    return {"calls": len(past.decisions), "more": past.has_more, "changed": changed}


async def _changed(
    client: Redis, env: Environment, decision: Decision, rule: Rule
) -> list[ChangedCallJson]:
    """The call's row if the rule changes its verdict, and else no row."""
    action = decision.action
    assert action
    was_allowed_by_a_rule = decision.answer and decision.answer.rules and decision.approved
    if (was_allowed_by_a_rule and not rule.deny) or decision.needs_several_people:
        return []
    call = decision.place.call(action.tool, action.args, env.data_folder)
    if rule.key not in call.keys:
        return []
    others = await listing.in_force(client, env.team, call.keys)
    verdict = rule_uses.coverage(env.team, decision, call, [*others, rule]).verdict
    if verdict == rule_uses.coverage(env.team, decision, call, others).verdict:
        return []
    return [past_calls.changed_json(decision, verdict)]
