"""One look at the timers. Any number of schedulers may run; the rules fire each timer once."""

from decide import recipients
from decide.domain.model.commands import Action, Expire, Remind
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import URGENCIES
from decide.domain.rules import timers
from decide.settings.model import Settings
from decide.store.decisions import indexes, records
from decide.store.notices import outbox
from decide.store.operations import heartbeats
from decide.store.queues.commands import publish
from decide.store.server.connection import Redis, Script, now

_CLAIM = Script("claim_timers")
_BATCH = 100
_SEND_AGAIN_AFTER = 5.0
_LOOK_AGAIN_AFTER = 1.0


async def tick(client: Redis, settings: Settings) -> bool:
    """Whether more may be due at once."""
    if not await heartbeats.alive(client, "beads"):
        return False  # The same commands would pile up unread.
    moment = await now(client)
    # Reminders are kept by the time of the last notice, so an edited threshold applies to all.
    due = {indexes.DEADLINES: moment} | {
        indexes.reminders(urgency, sent): moment - timers.reminder_gap(threshold, sent)
        for urgency, threshold in zip(URGENCIES, settings.stale_after.values(), strict=True)
        for sent in range(settings.max_reminders)
    }
    values = [_BATCH, _SEND_AGAIN_AFTER, *due.values()]
    claimed: list[list[str]] = await _CLAIM(client, keys=list(due), values=values)
    decisions = await records.decisions_by_id(client, (each for ids in claimed for each in ids))
    actions: list[Action] = []
    for key, ids in zip(due, claimed, strict=True):
        for decision in (decisions[each] for each in ids):
            # Read after the claim, so another commit may have moved it on.
            if key == indexes.DEADLINES and decision.deadline:
                actions += await _expiry(client, decision, moment)
            elif key == indexes.reminders(decision.urgency, decision.reminders):
                number = decision.reminders + 1
                stand_ins = recipients.stand_ins(settings, decision, number)
                actions.append(
                    Remind(decision_id=decision.id, reminder=number, stand_ins=stand_ins)
                )
    await publish(client, actions)
    return any(len(ids) == _BATCH for ids in claimed)


async def _expiry(client: Redis, decision: Decision, moment: float) -> list[Expire]:
    chance = timers.chance_to_answer(decision, *await outbox.of_decision(client, decision.id))
    if chance.ends_at is not None and chance.ends_at <= moment:
        return [Expire(decision_id=decision.id, reached=chance.reached)]
    later = chance.ends_at or moment + _LOOK_AGAIN_AFTER
    await client.zadd(indexes.DEADLINES, {decision.id: later}, xx=True)
    return []
