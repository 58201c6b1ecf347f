"""The actions that are waiting when a rule is made: how many it would cover, and answering them."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from decide.domain.errors import Conflict, Queued
from decide.domain.handlers import rule_uses
from decide.domain.model.actors import SERVICE
from decide.domain.model.decision import Decision
from decide.domain.model.team import Team, Visibility
from decide.domain.views import effects
from decide.domain.views.record_parts import OfferJson
from decide.store.decisions import reader
from decide.store.queues import commands
from decide.store.queues.gateway import Gateway, in_batches
from decide.store.rules import listing, new_rules, suggestions
from decide.store.server.client import Redis

_MAX_COUNTED = 500
_GRACE_PERIOD = 2.0
"""Seconds for which the process that made a rule is expected to apply it."""


class Offers(NamedTuple):
    """The rules that a person may make as they approve an action."""

    rules: list[OfferJson]
    waiting: int
    """How many other waiting actions they would answer together."""
    maybe_more: bool
    approvals: list[int]
    """For each rule that is also suggested, how many approvals speak for it. For others, 0."""


def may_accept_offers(visibility: Visibility, decision: Decision) -> bool:
    person = visibility.actor
    may_approve = decision.answerable_by(person) and not decision.bars(person.name)
    is_theirs = decision.is_for(person.name) and visibility.sees_project(decision.place.project)
    return may_approve and is_theirs and bool(decision.offers)


async def offers(
    client: Redis, team: Team, visibility: Visibility, decision: Decision
) -> Offers | None:
    if not may_accept_offers(visibility, decision):
        return None
    ids = [offer.id for offer in decision.offers]
    scanned = 0
    covered = 0
    async for other in reader.pending(client, decision.place.project or ""):
        if (
            other.id != decision.id
            and may_accept_offers(visibility, other)
            and rule_uses.is_open_to_rules(other)
            and {scope.id for scope in other.offers} <= set(ids)
        ):
            covered += 1
        scanned += 1
        if scanned == _MAX_COUNTED:
            break
    suggested = await suggestions.hints(client, team, visibility, ids)
    approvals = {suggestion["id"]: suggestion["approvals"] for suggestion in suggested}
    return Offers(
        effects.offers_json(decision),
        covered,
        maybe_more=scanned == _MAX_COUNTED,
        approvals=[approvals.get(offer_id, 0) for offer_id in ids],
    )


async def _commands_for(client: Redis, rule_ids: Sequence[str]) -> list[rule_uses.ApplyRules]:
    """A command for each waiting call that one of these rules could be about."""
    rules = [rule for rule in await listing.stored(client, rule_ids) if rule.revoked_at is None]
    scope_keys = {rule.key for rule in rules}
    projects: set[str | None] = {rule.scope.project or "" for rule in rules}
    if any(rule.scope.all_projects for rule in rules):
        projects = {None}  # `reader.pending` then reads every project.
    return [
        rule_uses.ApplyRules(decision_id=decision.id)
        for project in projects
        async for decision in reader.pending(client, project)
        if decision.is_open and (call := decision.call) and not scope_keys.isdisjoint(call.keys)
    ]


async def answer(gateway: Gateway, rule_ids: Sequence[str]) -> list[str]:
    """Applies new rules to the waiting calls, and returns the IDs of those that they answered."""
    answered: list[str] = []

    async def apply(command: rule_uses.ApplyRules) -> None:
        with contextlib.suppress(Conflict, Queued):  # It is settled meanwhile, or soon will be.
            outcome = await gateway.submit(SERVICE, command)
            if outcome.decision and outcome.decision.answer:
                answered.append(command.decision_id)

    await in_batches(apply, await _commands_for(gateway.client, rule_ids))
    await new_rules.done(gateway.client, rule_ids)
    return answered


async def answer_any_left_over(client: Redis, now: float) -> None:
    """Applies the new rules that `answer` missed, after a crash or a 202 (still queued) reply."""
    if rule_ids := await new_rules.made_before(client, now - _GRACE_PERIOD):
        await commands.send_as_service(client, await _commands_for(client, rule_ids))
        await new_rules.done(client, rule_ids)
