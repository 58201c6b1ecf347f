"""The actions that are waiting when a rule is made: how many it would cover, and answering them."""

import contextlib
from typing import NamedTuple

from decide.domain.errors import Conflict, NotAllowed, NotFound, Queued
from decide.domain.handlers import rule_uses
from decide.domain.model.actors import Actor
from decide.domain.model.commands import Outcome
from decide.domain.model.decision import Decision
from decide.domain.model.team import Sight, Team
from decide.domain.views import effects
from decide.domain.views.record_parts import OfferJson
from decide.store.decisions import indexes, reader
from decide.store.queues.gateway import Gateway, in_batches
from decide.store.rules import listing, suggestions
from decide.store.server.client import Redis

_MOST_COUNTED = 500


class Offers(NamedTuple):
    """The rules that a person may make as they approve an action."""

    rules: list[OfferJson]
    waiting: int
    """How many other waiting actions they would answer together."""
    maybe_more: bool
    approvals: list[int]
    """For each rule that is also suggested, how many approvals speak for it. For others, 0."""


def may_accept_offers(sight: Sight, decision: Decision) -> bool:
    person = sight.actor
    may_approve = decision.answerable_by(person) and not decision.bars(person.name)
    is_theirs = decision.is_for(person.name) and sight.sees_project(decision.place.project)
    return may_approve and is_theirs and bool(decision.offers)


async def offers(client: Redis, team: Team, sight: Sight, decision: Decision) -> Offers | None:
    if not may_accept_offers(sight, decision):
        return None
    ids = [each.id for each in decision.offers]
    waiting = await reader.ids_in(client, indexes.open_calls(decision.place.project), _MOST_COUNTED)
    others = await reader.by_id(client, (each for each in waiting if each != decision.id))
    covered = sum(
        may_accept_offers(sight, each)
        and rule_uses.is_open_to_rules(each)
        and {scope.id for scope in each.offers} <= set(ids)
        for each in others.values()
    )
    suggested = await suggestions.hints(client, team, sight, ids)
    approvals = {each["id"]: each["approvals"] for each in suggested}
    return Offers(
        effects.offers_json(decision),
        covered,
        maybe_more=len(waiting) == _MOST_COUNTED,
        approvals=[approvals.get(each, 0) for each in ids],
    )


async def answer(client: Redis, gateway: Gateway, person: Actor, outcome: Outcome) -> list[str]:
    """If a command changed rules, has them answer the actions that wait, and gives their IDs."""
    if not outcome.receipt.rule_id:
        return []
    made = outcome.decision.made_rules if outcome.decision else ()
    rules = await listing.stored(client, made or [outcome.receipt.rule_id])
    scope, keys = rules[0].scope, {each.key for each in rules}
    index = indexes.status("pending") if scope.all_projects else indexes.open_calls(scope.project)
    ids = [
        each.id
        async for each in reader.in_index(client, index)
        if each.is_open and (call := each.call) and not keys.isdisjoint(call.keys)
    ]
    answered: list[str] = []

    async def apply(decision_id: str) -> None:
        # It is settled meanwhile or soon will be, or it is in a project that is not the person's.
        with contextlib.suppress(Conflict, Queued, NotFound, NotAllowed):
            outcome = await gateway.submit(person, rule_uses.ApplyRules(decision_id=decision_id))
            if outcome.decision and outcome.decision.answer:
                answered.append(decision_id)

    await in_batches(apply, ids)
    return answered
