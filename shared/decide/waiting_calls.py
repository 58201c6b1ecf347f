"""The actions that are waiting when a rule is made: how many it would cover, and answering them."""

import asyncio
import contextlib
from typing import NamedTuple

from decide.domain.errors import Conflict, Queued
from decide.domain.handlers import drafts, rule_making, rule_uses
from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision
from decide.domain.model.team import Sight
from decide.domain.tool_calls.rules import Rule, Scope
from decide.domain.views.schemas import SuggestionJson
from decide.domain.views.standing_rules import scope_json
from decide.settings.model import Settings
from decide.store.decisions import indexes, reader
from decide.store.queues.gateway import Gateway, in_batches
from decide.store.rules import listing, suggestions
from decide.store.server.client import Redis

_MOST_COUNTED = 500


class Offer(NamedTuple):
    """A rule that a person may make as they approve an action."""

    scope: Scope
    waiting: int
    """How many other waiting actions it would answer."""
    maybe_more: bool
    suggestion: SuggestionJson | None


async def offers(
    client: Redis, settings: Settings, sight: Sight, decision: Decision
) -> list[Offer]:
    """A rule for the exact call and one for each proposed prefix, if a rule could allow it."""
    team, person, patterns = settings.team, sight.actor, settings.never_auto
    call = decision.call
    if not (call and decision.answerable_by(person)) or decision.bars(person.name):
        return []
    if not (decision.is_for(person.name) and sight.sees_project(call.project)):
        return []
    if decision.kind == "destructive" or decision.quorum or decision.reverses:
        return []
    waiting = await reader.ids_in(
        client, indexes.open_calls(call.tool, call.project), _MOST_COUNTED
    )
    others = await reader.by_id(client, (each for each in waiting if each != decision.id))
    scopes = [call.exactly, *map(call.with_prefix, decision.proposed_prefixes)]
    suggested = await suggestions.hints(client, team, sight, [each.key for each in scopes])

    def offer(scope: Scope) -> Offer:
        agent = rule_making.agent_for(team, decision)
        rules = {scope.key: [Rule(id="", scope=scope, agent=agent, by=person.name, created_at=0)]}
        likely = (each for each in others.values() if rule_uses.covering(team, each, rules))
        checked = (drafts.checked_again(each, patterns) for each in likely)
        covered = sum(each.kind != "destructive" for each in checked)
        same = (e for e in suggested if e["prefix"] == scope_json(scope)["prefix"])
        return Offer(scope, covered, len(waiting) == _MOST_COUNTED, next(same, None))

    return await asyncio.to_thread(lambda: list(map(offer, scopes)))


async def answer(client: Redis, gateway: Gateway, person: Actor, rule_id: str) -> list[str]:
    """Has the rules answer the waiting actions that a new rule bears on, and gives their IDs."""
    scope = await listing.scope_of(client, rule_id)
    index = indexes.open_calls(scope.tool, scope.project)
    ids = [
        each.id
        async for each in reader.in_index(client, index)
        if each.call and scope.key in each.call.scope_keys()
    ]
    answered: list[str] = []

    async def apply(decision_id: str) -> None:
        with contextlib.suppress(Conflict, Queued):  # It is settled meanwhile, or soon will be.
            outcome = await gateway.submit(person, rule_uses.ApplyRules(decision_id=decision_id))
            if outcome.decision and outcome.decision.answer:
                answered.append(decision_id)

    await in_batches(apply, ids)
    return answered
