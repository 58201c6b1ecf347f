"""Sends what is due in the outbox of one contact, such as `email:ana`. One run is called a turn."""

import asyncio

import structlog

from decide.delivery import pacing, turns
from decide.delivery.pacing import Failure, Notice
from decide.domain.model.deliveries import SIGN_IN
from decide.domain.views import mail
from decide.notifier import callbacks, channels, links, messages, sign_in_letters, threads
from decide.notifier.attempts import Attempt
from decide.notifier.channels import Outlet
from decide.notifier.gt_mail import NotifyGasTown
from decide.notifier.styles import Message
from decide.settings.live import LiveSettings
from decide.settings.model import GAS_TOWN, Callback, Channel, Settings
from decide.store.access import roster
from decide.store.decisions import reader
from decide.store.notices import outbox
from decide.store.server.client import Redis
from decide.store.server.connection import OUTAGES, now

_MAX_SENDS_PER_TURN = 50
_MAX_SKIPS_PER_TURN = 500
log = structlog.get_logger()


async def deliver(
    client: Redis, live: LiveSettings, contact: str, lease: str, timeout: float
) -> None:
    try:
        async with asyncio.timeout(timeout):
            used = live.current()
            settings = used.with_people(await roster.read(client))
            await turns.holding_gate(
                client, contact, lease, lambda: take_turn(client, contact, settings)
            )
            if live.current() is not used:  # The turn may have applied outdated quiet hours.
                await outbox.hurry(client)
    except TimeoutError:
        log.warning("a delivery took too long, and stays owed", contact=contact)
    except OUTAGES:
        log.warning("Redis went away during a delivery, which stays owed", contact=contact)
    except Exception:
        log.exception("a delivery failed unexpectedly, and stays owed", contact=contact)


async def take_turn(client: Redis, contact: str, settings: Settings) -> float:
    """Sends what is due, and returns how long to gather notices before the next turn."""
    if callback := settings.callback(contact):
        return await _send_callbacks(client, contact, callback)
    if contact.startswith(f"{SIGN_IN}:"):
        await _send_sign_in_links(client, contact, settings)
    elif (channel := settings.channel(contact)) is None:
        owed = await outbox.owed(client, contact, _MAX_SKIPS_PER_TURN)
        await turns.skip(client, owed, "the contact has been removed")
    elif contact.startswith(f"{GAS_TOWN}:"):
        for notice in await turns.due(client, settings, contact, channel):
            failure = await _send_gas_town_mail(client, notice.masked(), settings)
            await turns.record(client, contact, [notice.delivery], failure)
    elif not settings.conversation(contact):  # The chat worker serves those.
        return await _send(client, contact, channel, settings)
    return 0


async def _send(client: Redis, contact: str, channel: Channel, settings: Settings) -> float:
    outlet = await threads.run(lambda: Outlet(contact, channel.url))  # It may import plugins.
    batch = await turns.due(client, settings, contact, channel, outlet.has_one_recipient)
    if not batch:
        return 0
    others = await turns.also_open(client, settings, contact, batch, outlet.has_one_recipient)
    to = await links.find_recipient(client, settings, contact, channel, outlet.has_one_recipient)
    failure = await threads.run(
        lambda: outlet.send(messages.compose(batch, outlet.style, to, others), batch[0].delivery)
    )
    await turns.record(client, contact, [each.delivery for each in batch], failure)
    return pacing.pause_after(failure, settings.group_wait_of(channel))


async def _send_callbacks(client: Redis, contact: str, callback: Callback) -> float:
    """Posts each settled decision, unmasked, in its own request. Stops at the first failure."""
    owed = await outbox.owed(client, contact, _MAX_SENDS_PER_TURN)
    started = await now(client)
    decisions = await reader.by_id(client, (each.decision_id for each in owed))
    orphans = [each for each in owed if each.decision_id not in decisions]
    await turns.skip(client, orphans, "its decision is not in the store")
    for delivery in (each for each in owed if each not in orphans):
        notice = Notice(delivery, decisions[delivery.decision_id])
        if retry_at := await outbox.next_try(client, contact, notice.decision.lineage.supersedes):
            # The answer that it reverses has yet to arrive, and must not arrive after it.
            await outbox.put_all(client, [(delivery, max(retry_at, started) + 1)])
            continue
        failure = await callbacks.send(callback, notice)
        await turns.record(client, contact, [delivery], failure)
        if failure or await now(client) - started > channels.SEND_TIMEOUT:
            return pacing.pause_after(failure, 0)
    return 0


async def _send_sign_in_links(client: Redis, contact: str, settings: Settings) -> None:
    for delivery in await outbox.owed(client, contact, _MAX_SENDS_PER_TURN):
        if addressee := sign_in_letters.find_recipient(settings, delivery):
            failure = await sign_in_letters.send(client, delivery, *addressee)
            await turns.record(client, contact, [delivery], failure)
        else:
            await turns.skip(client, [delivery], "they have no address of their own")


async def _send_gas_town_mail(client: Redis, notice: Notice, settings: Settings) -> Failure | None:
    delivery = notice.delivery
    decision = notice.decision
    event = (await reader.events_of(client, decision.id))[delivery.number - 1]
    entry = mail.of_an_event(decision, event, delivery.to)[0]
    # An agent is woken by its answer, and not by the receipt for its own question.
    wake = not (delivery.asks and decision.asked_by(delivery.to))
    plugin = NotifyGasTown(delivery.to, str(settings.beads.town), wake=wake)
    message = Message(entry["subject"], f"{decision.id}\n{entry['body']}")
    failure = await threads.run(
        lambda: channels.send_with_timeout(plugin, message, "text", Attempt((), ()))
    )
    return plugin.failure or failure
