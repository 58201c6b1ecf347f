"""Turns the deadlines, reminders and expiries of rules that are due into commands.

Any number of schedulers may run, since the rules apply each timer once. What a deadline does is in
`domain/handlers/deadlines.py`.
"""

from decide.delivery import recipients
from decide.domain.handlers import deadlines, reminders
from decide.domain.handlers.rule_making import ExpireRule
from decide.domain.model.commands import Command
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import URGENCIES
from decide.settings.model import Settings
from decide.store.chat import polling
from decide.store.decisions import indexes, reader, timers
from decide.store.notices import outbox
from decide.store.operations import heartbeats
from decide.store.queues import commands
from decide.store.server.client import Redis
from decide.store.server.connection import now

_RECHECK_AFTER = 1.0
_SHORTEST_PAUSE = 0.05
_LONGEST_PAUSE = 1.0
"""In seconds. A timer that is set during a pause is noticed only after it."""


async def run_due(client: Redis, settings: Settings, moment: float) -> float:
    """Sends the commands for any timers that are due. Returns the seconds until the next look."""
    wait = await timers.seconds_until_next(client, _due_up_to(settings, moment), _LONGEST_PAUSE)
    if wait > 0:
        return wait
    return 0 if await tick(client, settings) else _SHORTEST_PAUSE


async def tick(client: Redis, settings: Settings) -> bool:
    """Sends a command for each due timer, and returns whether more may be due already."""
    if not await heartbeats.alive(client, "beads"):
        return False  # The same commands would pile up unread.
    moment = await now(client)
    claimed = await timers.claim(client, _due_up_to(settings, moment))
    has_more = any(len(ids) == timers.BATCH for ids in claimed.values())
    expired = claimed.pop(indexes.EXPIRING_RULES)
    due: list[Command] = [ExpireRule(rule_id=rule_id, seen_at=moment) for rule_id in expired]
    decisions = await reader.by_id(client, (name for ids in claimed.values() for name in ids))
    for index, ids in claimed.items():
        for name in ids:
            # The decision was read after the claim, so its timer may have changed since.
            decision = decisions.get(name)
            if decision is None:
                await timers.discard(client, index, name)
            elif index == indexes.DEADLINES and decision.timing.deadline:
                due += await _expiry(client, settings, decision, moment)
            elif index == indexes.reminders(decision.urgency, decision.timing.reminders):
                due.append(_reminder(settings, decision))
    await commands.send_as_service(client, due)
    return has_more


def _due_up_to(settings: Settings, moment: float) -> dict[str, float]:
    """For each index of timers, the highest score that is due."""
    due = {indexes.DEADLINES: moment, indexes.EXPIRING_RULES: moment}
    # Reminders are kept by the time of the last notice, so an edited threshold applies to all.
    for urgency in URGENCIES:
        for sent in range(settings.max_reminders):
            gap = reminders.gap(settings.stale_after[urgency], sent)
            due[indexes.reminders(urgency, sent)] = moment - gap
    return due


def _reminder(settings: Settings, decision: Decision) -> reminders.Remind:
    number = decision.timing.reminders + 1
    stand_ins = recipients.stand_ins(settings, decision, number)
    return reminders.Remind(decision_id=decision.id, reminder=number, stand_ins=stand_ins)


async def _expiry(
    client: Redis, settings: Settings, decision: Decision, moment: float
) -> list[deadlines.Expire]:
    """The command that applies a deadline, or none if people must first get their chance."""
    planned, deliveries = await outbox.of_decision(client, decision.id)
    telegram = polling.Polling()
    if "telegram" in settings.platforms and any(
        notice.asked_in("telegram") for notice in deliveries
    ):
        telegram = await polling.read(client)
    chance = deadlines.chance_to_answer(decision, planned, deliveries, telegram.told_at)
    if telegram.may_miss_a_press(moment):
        chance = deadlines.Chance(ends_at=None)
    if chance.ends_at is not None and chance.ends_at <= moment:
        return [deadlines.Expire(decision_id=decision.id, reached=chance.reached)]
    later = chance.ends_at or moment + _RECHECK_AFTER
    await timers.postpone(client, indexes.DEADLINES, decision.id, later)
    return []
