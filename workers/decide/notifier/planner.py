"""Turns events into mail and owed deliveries, in the commit that acknowledges each event."""

import structlog
from pydantic import ValidationError

from decide import recipients
from decide.domain.model.decision import Decision, Event
from decide.domain.model.deliveries import LOG, MAILBOX, Delivery
from decide.domain.rules import redaction
from decide.domain.views import notices
from decide.settings.model import Settings
from decide.store.decisions import records
from decide.store.notices import mailboxes, outbox
from decide.store.queues import dead_letters
from decide.store.server import commit as commits
from decide.store.server import replication
from decide.store.server.commit import Commit, Entry
from decide.store.server.connection import Redis, now

log = structlog.get_logger()


async def plan(client: Redis, entries: list[Entry], settings: Settings) -> bool:
    """Whether any outside delivery is now owed."""
    if not entries:
        return False
    moment = await now(client)
    try:
        events = [Event.model_validate_json(entry.fields["json"]) for entry in entries]
        # Consumers reorder events, so each notice describes the decision as it stands now.
        decisions = await records.decisions_by_id(client, (each.decision_id for each in events))
        subjects = [(event, decisions[event.decision_id]) for event in events]
    except (KeyError, ValidationError):
        if len(entries) > 1:
            return any([await plan(client, [entry], settings) for entry in entries])
        batch = [Commit(entries[0])]
        dead_letters.bury(batch[0], entries[0], "Not an event of a stored decision.", moment)
        await commits.apply(client, batch)
        return False
    await replication.read(client)  # If a failover has undone an event, its commit is refused.
    batch = [Commit(entry) for entry in entries]
    owed = [
        _tell(commit, *each, settings, moment) for commit, each in zip(batch, subjects, strict=True)
    ]
    await commits.apply(client, batch)
    return any(owed)


def _tell(commit: Commit, event: Event, decision: Decision, settings: Settings, now: float) -> bool:
    outbox.mark_planned(commit, event)
    owed = False
    for contact in recipients.contacts_for(settings, decision, event):
        channel, _, to = contact.partition(":")
        if channel == MAILBOX:
            for mail in notices.mails(decision, event, to):
                mailboxes.post(commit, to, mail, now)
        elif channel == LOG:
            subject = notices.subject(redaction.with_credentials_masked(decision), event.type)
            log.info(subject, decision_id=decision.id)
        delivery = Delivery(
            decision_id=decision.id,
            number=event.number,
            event=event.type,
            channel=channel,
            to=to,
            state="sent" if channel in (MAILBOX, LOG) else "owed",
            owed_at=now,
            at=now,
        )
        outbox.put(commit, delivery)
        owed |= delivery.state == "owed"
    return owed
