"""Who is told of an event, and by which channel."""

from collections.abc import Iterable, Iterator

from decide.domain.model.decision import Decision, Event, Requestor
from decide.domain.model.deliveries import LOG, MAILBOX
from decide.domain.model.kinds import Urgency
from decide.domain.model.names import OWNER
from decide.settings.model import EVERY_CHANNEL, GAS_TOWN, Settings


def contacts_for(settings: Settings, decision: Decision, event: Event) -> list[str]:
    """Each as `CHANNEL:WHO`."""
    found = list(_told(settings, decision, event))
    if settings.beads.town:
        mailed = (each.partition(":") for each in tuple(found))
        # gt would read a name that starts with a minus as a flag.
        found += [f"{GAS_TOWN}:{to}" for by, _, to in mailed if by == MAILBOX and to[0] != "-"]
    return list(dict.fromkeys(found))


def _mail(names: Iterable[str]) -> list[str]:
    return [f"{MAILBOX}:{name}" for name in names]


def _told(settings: Settings, decision: Decision, event: Event) -> Iterable[str]:
    def expanded(actions: list[str]) -> list[str]:
        return list(_expanded(settings, decision, actions))

    asking = settings.request_actions(decision.urgency)
    askers = _mail(each.name for each in decision.requestors)
    match event.type:
        case _ if "local" in event.data:
            return _for_the_morning(settings, decision, event)
        case "joined" if "urgent" in event.data:
            return expanded(asking) + _mail([event.actor])
        case "requested" | "joined" if event.type == "joined" or "quiet" in event.data:
            return _mail([event.actor] if decision.status == "pending" else [])
        case "requested":
            found = expanded(asking) + _mail([event.actor])
            inside = (each for each in found if each.startswith((f"{MAILBOX}:", f"{LOG}:")))
            return inside if decision.kind == "informational" else found
        case "opened" | "assigned":
            return expanded(asking) if not decision.waiting_for else []
        case "reminded":
            voted = {vote.by for vote in decision.votes}
            found = expanded(settings.reminder_actions(decision.urgency, event.data["reminder"]))
            return (each for each in found if each.partition(":")[2] not in voted)
        case "resolved" | "cancelled" | "released":
            actions = settings.resolve_actions(decision.urgency) + asking * (
                "deadline" in event.data
            )
            # A sender on the stream has no other way to learn the answer, and an agent that has
            # moved on has no other way to learn of a reversal.
            owed = (e.name for e in decision.requestors if e.claimed or decision.supersedes)
            return askers if decision.precedent else expanded(actions) + _mail(owed)
        case "commented":
            return _of_a_comment(decision, event, askers, expanded(asking))
        case "deadlocked":
            return expanded(asking) + _mail([OWNER]) + askers
        case "deadline_lapsed":
            return askers + (expanded(asking) if decision.is_open else [])
        case "premise_reversed" if decision.is_open:
            return askers + expanded(asking)
        case "release_asked":
            return [each for each in expanded(asking) if each.partition(":")[2] != event.actor]
        case "restored":
            return _mail([OWNER])
        case "premise_reversed" | "mirrored" if event.data.keys() & {"reversal", "failed"}:
            return askers
    return []


def _of_a_comment(
    decision: Decision, event: Event, askers: list[str], usual: list[str]
) -> list[str]:
    talkers = [each.by for each in decision.comments if each.event < event.number]
    found, comment = askers + _mail(talkers), decision.comment_of(event.number)
    if comment and not comment.by_person:
        # Whoever asked the agent something gets its reply as they got the question.
        found += [e for e in usual if e.startswith(f"{MAILBOX}:") or e.partition(":")[2] in talkers]
    return [each for each in found if each != f"{MAILBOX}:{event.actor}"]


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
    sample = Event(type=event, decision_id="", number=1, at=0, actor=asker.name, data=data)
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
        # With no person among them, the overseer has to hear before it waits for ever.
        unheard = decision.strangers == decision.assignees
        unheard &= decision.kind == "destructive" or decision.reminders > 0
        return [*decision.assignees, *[OWNER] * unheard] or [OWNER]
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
