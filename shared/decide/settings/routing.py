"""Who is told of an event, and by which channel."""

from collections.abc import Iterator

from decide.domain.deliveries import LOG, MAILBOX
from decide.domain.kinds import Urgency
from decide.domain.names import OWNER
from decide.domain.records import Decision, Event, Requestor
from decide.settings.model import EVERY_CHANNEL, GAS_TOWN, Settings


def contacts_for(settings: Settings, decision: Decision, event: Event) -> list[str]:
    """Each as `CHANNEL:WHO`."""
    asking = settings.request_actions(decision.urgency)
    if "local" in event.data:
        found = [*_for_the_morning(settings, decision, event)]
    elif event.type == "requested":
        found = [*_expanded(settings, decision, [*asking, "mail:requestor"])]
        if decision.kind == "informational":
            found = [each for each in found if each.startswith((f"{MAILBOX}:", f"{LOG}:"))]
    elif event.type == "reminded":
        actions = settings.reminder_actions(decision.urgency, event.data["reminder"])
        found = [*_expanded(settings, decision, actions)]
    elif event.type in ("resolved", "cancelled", "released"):
        actions = settings.resolve_actions(decision.urgency)
        found = [*_expanded(settings, decision, actions + asking * ("deadline" in event.data))]
        # A sender on the stream has no other way to learn the answer.
        found += [f"{MAILBOX}:{asker.name}" for asker in decision.requestors if asker.claimed]
    elif comment := decision.comment_of(event.number):
        talkers = [each.by for each in decision.comments if each.event < comment.event]
        found = [f"{MAILBOX}:{name}" for name in (*(e.name for e in decision.requestors), *talkers)]
        if not comment.by_person:
            # Whoever asked the agent something gets its reply as they got the question.
            usual = _expanded(settings, decision, asking)
            mail = f"{MAILBOX}:"
            found += [e for e in usual if e.startswith(mail) or e.partition(":")[2] in talkers]
        found = [each for each in found if each != f"{MAILBOX}:{comment.by}"]
    elif event.type == "restored":
        found = [f"{MAILBOX}:{OWNER}"]
    elif event.type == "mirrored" and "failed" in event.data:
        found = [f"{MAILBOX}:{asker.name}" for asker in decision.requestors]
    else:
        found = []
    if settings.beads.town:
        mailed = (each.partition(":") for each in tuple(found))
        # gt would read a name that starts with a minus as a flag.
        found += [f"{GAS_TOWN}:{to}" for by, _, to in mailed if by == MAILBOX and to[0] != "-"]
    return list(dict.fromkeys(found))


def _for_the_morning(settings: Settings, decision: Decision, event: Event) -> Iterator[str]:
    """An agent's own default troubles nobody, but those in quiet hours read of it in the digest."""
    if event.data.get("authority") != "auto" or decision.kind == "informational":
        return
    usual = _expanded(settings, decision, settings.request_actions(decision.urgency))
    yield from (each for each in usual if settings.quiet_until(each, event.at))


def preview(settings: Settings, event: str, urgency: Urgency, reminder: int = 0) -> list[str]:
    """Where an event of an unassigned question would go."""
    asker = Requestor(name="requestor", role="agent", credential="any")
    decision = Decision(id="", question="", urgency=urgency, requestors=(asker,), created_at=0)
    data = {"reminder": reminder}
    sample = Event(type=event, decision_id="", number=1, at=0, actor="", data=data)
    return contacts_for(settings, decision, sample)


def stand_ins(settings: Settings, decision: Decision, reminder: int) -> tuple[str, ...]:
    """The colleagues that this step of a ladder names."""
    step = settings.ladder_step(decision.urgency, reminder) or []
    named = (action.partition(":")[2] for action in step if not action.startswith((LOG, "bead")))
    return tuple(who for who in named if who not in (OWNER, "assignee", "requestor"))


def _expanded(settings: Settings, decision: Decision, actions: list[str]) -> Iterator[str]:
    for action in actions:
        channel, _, who = action.partition(":")
        if channel == LOG:
            yield action
        elif channel != "bead":
            for person in _people(decision, who):
                stand_in = who == OWNER and person != OWNER
                for name in _channels(settings, decision, channel, person, stand_in):
                    yield f"{name}:{person}"


def _people(decision: Decision, who: str) -> list[str]:
    if who == "requestor":
        return [asker.name for asker in decision.requestors]
    # An assigned question is no longer the overseer's to answer, so its notices follow it.
    if who in (OWNER, "assignee"):
        return list(decision.assignees) or [OWNER]
    return [who]


def _channels(
    settings: Settings, decision: Decision, channel: str, person: str, stand_in: bool
) -> list[str]:
    own = list(settings.contacts[person].channels) if person in settings.contacts else []
    if channel == MAILBOX or channel in own:
        return [channel]
    if channel != EVERY_CHANNEL and not stand_in:
        return []
    # An SMS costs money and attention, so it is kept for urgent questions if there is a choice.
    return own if decision.urgency == "high" else [name for name in own if name != "sms"] or own
