"""Turns events into mailbox entries and queued deliveries, in the commit that acknowledges them."""

import structlog

from decide.delivery import recipients
from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import LOG, MAILBOX, Delivery
from decide.domain.model.events import Event
from decide.domain.views import mail, notices
from decide.runtime import tracing
from decide.settings.model import Settings
from decide.store.chat import posts
from decide.store.decisions import reader
from decide.store.notices import mailboxes, outbox
from decide.store.queues import dead_letters, event_stream
from decide.store.server import commit as commits
from decide.store.server import replication
from decide.store.server.client import Redis
from decide.store.server.commit import Commit, Entry
from decide.store.server.connection import now

log = structlog.get_logger()


async def plan(client: Redis, entries: list[Entry], settings: Settings) -> bool:
    """Commits the notices for a batch of events. Returns whether any is queued for sending."""
    if not entries:
        return False
    moment = await now(client)
    events = [event_stream.parsed(entry.fields) for entry in entries]
    # Consumers reorder events, so each notice describes the decision as it stands now.
    decisions = await reader.by_id(client, (each.decision_id for each in events if each))
    await replication.wait(client)  # If a failover has undone an event, its commit is refused.
    batch = []
    any_queued = False
    for entry, event in zip(entries, events, strict=True):
        commit = Commit(entry)
        if event and event.decision_id in decisions:
            any_queued |= _add_notices(
                commit, event, decisions[event.decision_id], settings, moment
            )
        else:
            dead_letters.add(commit, entry, "Not an event of a stored decision.", moment)
        batch.append(commit)
    await commits.apply(client, batch)
    return any_queued


def _add_notices(
    commit: Commit, event: Event, decision: Decision, settings: Settings, now: float
) -> bool:
    """Adds an event's notices to the commit. Returns whether any is queued for sending."""
    outbox.mark_planned(commit, event)
    if event.number > 1:
        for platform in settings.platforms:
            posts.mark_stale(commit, platform, decision.id, now)
    queued = False
    for contact in recipients.of_event(settings, decision, event):
        channel, _, to = contact.partition(":")
        if channel == MAILBOX:
            for entry in mail.of_an_event(decision, event, to):
                mailboxes.post(commit, to, entry, now, decision)
            if any(each.claimed and each.name == to for each in decision.requestors):
                mailboxes.keep_in_redis(commit, to)
        elif channel == LOG:
            subject = notices.subject(decision.with_credentials_masked(), event.name)
            log.info(subject, decision_id=decision.id)
        delivery = Delivery(
            decision_id=decision.id,
            number=event.number,
            event=event.name,
            channel=channel,
            to=to,
            state="sent" if channel in (MAILBOX, LOG) else "owed",
            owed_at=now,
            at=now,
            traceparent=None if channel in (MAILBOX, LOG) else decision.traceparent,
        )
        if channel == MAILBOX:
            ids = {"decision_id": decision.id, "event": event.name, "channel": channel}
            tracing.record("notice", decision.traceparent, event.at, False, **ids)
        outbox.put(commit, delivery)
        queued |= delivery.state == "owed"
    return queued
