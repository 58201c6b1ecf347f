"""One round of sending to a contact, such as `email:ana`: picks notices, and records the result.

A notice is a message about a decision, and an "owed" one is queued in the outbox. `one_reader` is
whether the contact's URL addresses a single person, or None if that is unknown.
"""

import asyncio
from collections.abc import Callable, Coroutine

import structlog

from decide.delivery import pacing, recipients
from decide.delivery.pacing import Failure, Notice
from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import Delivery
from decide.runtime import tracing
from decide.settings.model import Channel, Settings
from decide.store.decisions import reader
from decide.store.notices import outbox, told
from decide.store.notices.outbox import ContactHealth
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import now

_MAX_IN_A_DIGEST = 20_000
_MAX_WITH_NO_DIGEST = 100
log = structlog.get_logger()


async def holding_gate(
    client: Redis, contact: str, lease: str, turn: Callable[[], Coroutine[None, None, float]]
) -> None:
    """Runs `turn` while renewing the lease (the "gate") that keeps other workers off the contact.

    `turn` returns a pause in seconds. The lease is extended by that long, to space out messages.
    """
    if not await outbox.hold_gate(client, contact, lease, outbox.LEASE):
        return
    running = asyncio.ensure_future(turn())
    try:
        while True:
            done, _ = await asyncio.wait([running], timeout=outbox.LEASE / 4)
            if done:
                break
            await outbox.hold_gate(client, contact, lease, outbox.LEASE)
    finally:
        running.cancel()
    await outbox.hold_gate(client, contact, lease, running.result())


async def due(
    client: Redis,
    settings: Settings,
    contact: str,
    channel: Channel,
    one_reader: bool | None = None,
) -> list[Notice]:
    """Returns the notices for the next message, and defers or skips those that cannot go now."""
    moment = await now(client)
    group_wait = settings.group_wait_of(channel)
    quiet_until = settings.quiet_until(contact, moment)
    limit = _MAX_IN_A_DIGEST if group_wait else _MAX_WITH_NO_DIGEST
    owed = await outbox.owed(client, contact, limit, due_by=moment if quiet_until else None)
    decisions = await reader.by_id(client, (each.decision_id for each in owed))
    notices = []
    orphans = []
    forbidden = []
    for delivery in owed:
        if (decision := decisions.get(delivery.decision_id)) is None:
            orphans.append(delivery)
        elif recipients.may_tell(settings, decision, contact, one_reader):
            notices.append(Notice(delivery, decision))
        else:  # Its project has become private, or lost this member, since the notice was planned.
            forbidden.append(delivery)
    turn = pacing.take_turn(
        notices,
        quiet=quiet_until is not None,
        group_wait=group_wait,
        last_sent=(await outbox.health_of(client, contact)).sent_at,
        now=moment,
    )
    await skip(client, orphans, "its decision is not in the store")
    await skip(client, forbidden, "its project is private")
    await skip(client, [each.delivery for each in turn.drop], "it was settled meanwhile")
    await outbox.put_all(
        client, [(each.delivery.but(held=True), quiet_until) for each in turn.hold]
    )
    return turn.send


async def skip(client: Redis, deliveries: list[Delivery], why: str) -> None:
    if deliveries:
        moment = await now(client)
        skipped = (each.but(state="skipped", error=why, at=moment) for each in deliveries)
        await outbox.put_all(client, [(each, None) for each in skipped])


async def record(
    client: Redis, contact: str, sent: list[Delivery], failure: Failure | None
) -> None:
    """Stores the result of one attempt to send these deliveries, and the contact's health."""
    moment = await now(client)
    health = await outbox.health_of(client, contact)
    commit = Commit()
    about = {"decision_id": sent[0].decision_id, "notices": len(sent), "contact": contact}
    about |= tracing.log_fields(sent[0].traceparent)
    for each in sent:
        ids = {"decision_id": each.decision_id, "event": each.event, "channel": each.channel}
        tracing.record("notice", each.traceparent, each.owed_at, bool(failure), **ids)
    if failure:
        log.warning("delivery failed", **about, error=failure.cause)
        since = health.failing_since or moment
        health = ContactHealth(sent_at=health.sent_at, failing_since=since, error=failure.cause)
    else:
        log.info("delivered", **about)
        health = ContactHealth(sent_at=moment)
        told.note(commit, contact, sent, moment)
    await outbox.put_all(client, [pacing.after_attempt(each, failure, moment) for each in sent])
    outbox.put_health(commit, contact, health)
    await commits.apply(client, [commit])


async def also_open(
    client: Redis,
    settings: Settings,
    contact: str,
    batch: list[Notice],
    one_reader: bool | None = None,
) -> list[Decision]:
    """For a digest: the questions of earlier messages that are still open."""
    if len(batch) == 1:
        return []
    still_open = await told.still_open(client, contact, {each.decision.id for each in batch})
    return [each for each in still_open if recipients.may_tell(settings, each, contact, one_reader)]
