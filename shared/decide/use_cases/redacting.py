"""Erases text from a decision, and from every copy of it that the service keeps."""

import asyncio
from collections.abc import Iterable
from functools import partial

from decide.domain.errors import Conflict, Queued, Unreachable
from decide.domain.handlers import redaction
from decide.domain.handlers.redaction import Redact
from decide.domain.model.actors import Actor
from decide.domain.model.commands import Outcome
from decide.domain.model.decision import Decision
from decide.domain.model.team import EVERYTHING
from decide.domain.text import REDACTED
from decide.domain.views.record import DecisionJson
from decide.store.archive import attachments
from decide.store.archive.filters import Filter
from decide.store.decisions import queries, reader
from decide.store.operations import heartbeats, redacted_copies
from decide.store.queues.gateway import Gateway, in_batches, outcome_json
from decide.store.rules import listing
from decide.store.server import own_files
from decide.store.server.client import Redis

_MAIL_IN_FLIGHT = 0.3
"""Seconds for a notifier to write mail that it drew up just before a redaction."""


async def redact(
    gateway: Gateway, admin: Actor, decision: Decision, secret: str | None
) -> DecisionJson:
    """Erases the secret, or else all text. It raises `Conflict` if a copy is out of its reach.

    The `Redact` command covers the decision, its reversals, and the decisions that follow it or
    reuse its answer. Its receipt lists all of those as `related`. This then redacts the tool calls
    that share a standing rule or an agent with them, and last the copies in mail and other queues.
    """
    client = gateway.client
    if not await heartbeats.alive(client, "beads"):  # The worker that applies commands.
        raise Unreachable(
            "No worker is applying commands, and the secret should not wait in a queue."
        )
    texts = {secret} if secret else redaction.passages(decision) - {REDACTED}
    submit = partial(_submit, gateway, admin, secret)
    erased_files = await attachments.erase(decision, secret)
    outcome = await submit(decision.id, erased_files)
    related = await reader.by_id(client, outcome.receipt.related)
    repeats = await _answered_by_the_same_rules(client, related.values(), secret)
    repeats |= await _asked_by_the_same_agent(client, decision, secret)
    outcomes = [outcome, *await in_batches(submit, sorted(repeats - related.keys()))]

    await asyncio.sleep(_MAIL_IN_FLIGHT)
    changed = {name for result in outcomes for name in result.receipt.related}
    await redacted_copies.scrub(client, await reader.by_id(client, changed), texts)
    record = outcome_json(outcome)
    if copies := own_files.damaged_copies():
        raise Conflict(
            f"It is erased from the store, but may remain in copies of Redis's damaged log. "
            f"Delete them: {', '.join(map(str, copies))}",
            record,
        )
    return record


async def _submit(
    gateway: Gateway,
    admin: Actor,
    secret: str | None,
    decision_id: str,
    files: tuple[str, ...] = (),
) -> Outcome:
    command = Redact(decision_id=decision_id, text=secret, attachments=files)
    try:
        return await gateway.submit(admin, command)
    except Queued:
        raise Unreachable(
            "The workers are behind, so mail is not yet clean. Run it again."
        ) from None


async def _asked_by_the_same_agent(
    client: Redis, decision: Decision, secret: str | None
) -> set[str]:
    """The IDs of the call's rejected repeats, and with a secret, of its session's other decisions.

    A repeat quotes the earlier rejections, and a session's decisions all quote its task.
    """
    filters = []
    if decision.repeat_key:
        filters.append(Filter(repeat_key=decision.repeat_key))
    if decision.session_key and secret:
        filters.append(Filter(session=decision.session_key, is_unlisted=None))
    return {
        other.id
        for wanted in filters
        async for page in queries.every_page(client, EVERYTHING, wanted)
        for other in page
        if not secret or redaction.contains(other, secret)
    }


async def _answered_by_the_same_rules(
    client: Redis, decisions: Iterable[Decision], secret: str | None
) -> set[str]:
    """The IDs of other tool calls that repeat the redacted text.

    It looks at the standing rules that answered these decisions or were made from them, and then at
    every decision that those rules answered or were made from. With a secret, those that contain it
    count. Without one, all do whose rule is for exactly these arguments.
    """

    def repeats(other: Decision) -> bool:
        return not secret or redaction.contains(other, secret)

    names = {name for decision in decisions for name in redaction.rules_of(decision)}
    repeating = set()
    for rule in await listing.stored(client, sorted(names)):
        if rule.scope.args is None and not secret:
            continue
        source = await reader.get(client, rule.source) if rule.source else None
        if source and repeats(source):
            repeating.add(source.id)
        uses = queries.Query(status="all", rule=rule.id)
        async for page in queries.every_match(client, EVERYTHING, uses):
            repeating.update(use.id for use in page if repeats(use))
    return repeating
