"""The RQ job: one turn at one contact's outbox.

A job carries only the contact's name and a lease. The message and its links are made here, at
sending time, so RQ stores neither them nor any secret.
"""

import asyncio

import structlog

from decide import recipients
from decide.domain.model.deliveries import SIGN_IN, Delivery
from decide.domain.views import mail
from decide.notifier import callbacks, channels, links, messages, pacing, sign_in_letters
from decide.notifier.gt_mail import NotifyGasTown
from decide.notifier.pacing import Notice
from decide.settings import live
from decide.settings.environment import environment
from decide.settings.model import GAS_TOWN, Callback, Settings
from decide.store.access import roster
from decide.store.decisions import reader
from decide.store.notices import outbox
from decide.store.notices.outbox import ContactHealth
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import OUTAGES, connect, now

_MOST_IN_ONE_TURN, _CALLBACKS_IN_ONE_TURN = 500, 50
log = structlog.get_logger()


def deliver(contact: str, lease: str) -> None:
    try:
        asyncio.run(_deliver(contact, lease))
    except OUTAGES:
        log.warning("Redis went away during a delivery, which stays owed", contact=contact)


async def _deliver(contact: str, lease: str) -> None:
    async with connect(environment().redis()) as client:
        if not await outbox.hold_gate(client, contact, lease, outbox.LEASE):
            return
        settings = live.of_this_process(with_secrets=True).current()
        settings = settings.with_people(await roster.read(client))
        turn = asyncio.ensure_future(take_turn(client, contact, settings))
        while not (await asyncio.wait([turn], timeout=outbox.LEASE / 4))[0]:
            await outbox.hold_gate(client, contact, lease, outbox.LEASE)
        await outbox.hold_gate(client, contact, lease, turn.result())


async def take_turn(client: Redis, contact: str, settings: Settings) -> float:
    """Sends what is due, and returns how long to gather notices before the next turn."""
    owed = await outbox.owed(client, contact, _MOST_IN_ONE_TURN)
    moment, commit = await now(client), Commit()
    if callback := settings.callback(contact):
        await _call_back(client, contact, callback, owed[:_CALLBACKS_IN_ONE_TURN])
        return 0
    if contact.startswith(f"{SIGN_IN}:"):
        await _send_sign_in_links(client, contact, settings, owed)
        return 0
    if (channel := settings.channel(contact)) is None:
        _skip(commit, owed, "the contact has been removed", moment)
        await commits.apply(client, [commit])
        return 0

    decisions = await reader.by_id(client, (each.decision_id for each in owed))
    decisions = {name: each.with_credentials_masked() for name, each in decisions.items()}
    in_town = contact.startswith(f"{GAS_TOWN}:")
    medium = None if in_town else channels.medium(contact, channel.url)
    # Its project may have become private, or lost this member, since the notice was planned.
    closed = {
        name
        for name, each in decisions.items()
        if not recipients.may_tell(settings, each, contact, medium.one_reader if medium else None)
    }
    _skip(commit, [e for e in owed if e.decision_id in closed], "its project is private", moment)
    owed = [each for each in owed if each.decision_id not in closed]
    quiet_until = settings.quiet_until(contact, moment)
    group_wait = settings.group_wait if channel.group_wait is None else channel.group_wait
    health = (await outbox.health(client)).get(contact, ContactHealth())
    turn = pacing.take_turn(
        [
            Notice(each, decisions[each.decision_id])
            for each in owed
            if each.decision_id in decisions
        ],
        quiet=quiet_until is not None,
        group_wait=group_wait,
        last_sent=health.sent_at,
        now=moment,
    )
    orphans = [each for each in owed if each.decision_id not in decisions]
    _skip(commit, orphans, "its decision is not in the store", moment)
    _skip(commit, [each.delivery for each in turn.drop], "it was settled meanwhile", moment)
    for notice in turn.hold:
        outbox.put(commit, notice.delivery.but(held=True), quiet_until)
    await commits.apply(client, [commit])
    if not turn.send:
        return 0

    if medium is None:
        error = await _mail_in_town(client, turn.send[0], settings)
    else:
        reader_links = await links.links_for(
            client, settings.team, contact, channel, medium, moment
        )
        error = await asyncio.to_thread(
            lambda: channels.send(channel.url, messages.compose(turn.send, medium, reader_links))
        )
    await _record(client, contact, [each.delivery for each in turn.send], health, error)
    return 0 if error else group_wait


async def _call_back(client: Redis, contact: str, callback: Callback, owed: list[Delivery]) -> None:
    """Posts each ending by itself, unmasked. A failure ends the turn, and goes to the back."""
    decisions = await reader.by_id(client, (each.decision_id for each in owed))
    commit, started = Commit(), await now(client)
    orphans = [each for each in owed if each.decision_id not in decisions]
    _skip(commit, orphans, "its decision is not in the store", started)
    await commits.apply(client, [commit])
    for delivery in (each for each in owed if each not in orphans):
        notice = Notice(delivery, decisions[delivery.decision_id])
        if retry_at := await outbox.next_try(client, contact, notice.decision.supersedes):
            # The answer that it reverses has yet to arrive, and must not arrive after it.
            outbox.put(commit := Commit(), delivery, max(retry_at, started) + 1)
            await commits.apply(client, [commit])
            continue
        health = (await outbox.health(client)).get(contact, ContactHealth())
        error = await callbacks.send(callback, notice)
        await _record(client, contact, [delivery], health, error)
        if error or await now(client) - started > channels.SEND_TIMEOUT:
            return


async def _send_sign_in_links(
    client: Redis, contact: str, settings: Settings, owed: list[Delivery]
) -> None:
    for delivery in owed:
        if found := sign_in_letters.reader_of(settings, delivery):
            health = (await outbox.health(client)).get(contact, ContactHealth())
            error = await sign_in_letters.send(client, delivery, *found)
            await _record(client, contact, [delivery], health, error)
        else:
            _skip(
                commit := Commit(),
                [delivery],
                "they have no address of their own",
                await now(client),
            )
            await commits.apply(client, [commit])


async def _mail_in_town(client: Redis, notice: Notice, settings: Settings) -> str | None:
    delivery, decision = notice.delivery, notice.decision
    event = (await reader.events_of(client, decision.id))[delivery.number - 1]
    entry = mail.of_an_event(decision, event, delivery.to)[0]
    # An agent is woken by its answer, and not by the receipt for its own question.
    wake = not (delivery.asks and decision.asked_by(delivery.to))
    plugin = NotifyGasTown(delivery.to, str(settings.beads.town), wake=wake)
    message = channels.Message(entry["subject"], f"{decision.id}\n{entry['body']}")
    return await asyncio.to_thread(channels.send_through, plugin, message)


def _skip(commit: Commit, deliveries: list[Delivery], why: str, moment: float) -> None:
    for delivery in deliveries:
        outbox.put(commit, delivery.but(state="skipped", error=why, at=moment))


async def _record(
    client: Redis, contact: str, sent: list[Delivery], health: ContactHealth, error: str | None
) -> None:
    moment, commit = await now(client), Commit()
    for delivery in sent:
        about = {"decision_id": delivery.decision_id, "contact": contact}
        if error:
            outbox.put(commit, *pacing.after_failure(delivery, error, moment))
            log.warning("delivery failed", **about, error=error)
        else:
            attempts = delivery.attempts + 1
            outbox.put(commit, delivery.but(state="sent", at=moment, attempts=attempts, error=None))
            log.info("delivered", **about)
    if error:
        since = health.failing_since or moment
        health = ContactHealth(sent_at=health.sent_at, failing_since=since, error=error)
    else:
        health = ContactHealth(sent_at=moment)
    outbox.put_health(commit, contact, health)
    await commits.apply(client, [commit])
