"""Chooses who is told of an event, and by which channel.

A recipient is written `CHANNEL:WHO`, like `email:ana`. The settings list "actions" in the same
form, but those may name a role (`requestor`) or every channel (`*`), and are expanded here.
`OWNER`, or the overseer, gets unassigned questions. Gas Town (`gt`) is an agent orchestrator with
its own mail.
"""

import time
from collections.abc import Collection, Iterable
from typing import assert_never

from decide.domain.model import events
from decide.domain.model.decision import Decision
from decide.domain.model.deliveries import CALLBACK, LOG, MAILBOX, Delivery
from decide.domain.model.events import Event, Happening
from decide.domain.model.field_groups import Assignment
from decide.domain.model.kinds import Urgency
from decide.domain.model.names import OWNER, key
from decide.domain.model.parts import Place, Requestor
from decide.domain.model.team import Team
from decide.settings.model import EVERY_CHANNEL, GAS_TOWN, REACH_THE_OVERSEER, Settings

_ROLES = (OWNER, "assignee", "requestor")
"""What an action may name in place of a person or a group."""
_RECORD_ONLY = "bead"
"""An action from Gas Town's settings that tells nobody. Every decision is recorded anyway."""


def of_event(settings: Settings, decision: Decision, event: Event) -> list[str]:
    """Lists the recipients of an event, without duplicates."""
    told = _choose_recipients(settings, decision, event)
    allowed = [each for each in told if may_tell(settings, decision, each)]
    if decision.callback and _is_an_ending(decision, event):
        allowed.append(f"{CALLBACK}:{decision.callback}")
    if settings.beads.town:
        mailed = [_who(each) for each in allowed if _channel(each) == MAILBOX]
        # gt would read a name that starts with a minus as a flag.
        allowed += [f"{GAS_TOWN}:{name}" for name in mailed if not name.startswith("-")]
    return list(dict.fromkeys(allowed))


def may_tell(
    settings: Settings, decision: Decision, recipient: str, one_reader: bool | None = None
) -> bool:
    """Whether the recipient may get a notice of this decision, which may be in a private project.

    `one_reader` is whether the channel's URL addresses a single person, or None if unknown.
    """
    team = settings.team
    channel = _channel(recipient)
    who = _who(recipient)
    if channel == LOG:
        return True
    if team.has_left(who):
        return False
    if not team.is_private(decision.place.project):
        return True
    if channel in (MAILBOX, GAS_TOWN):
        return team.visibility_of(who).sees(decision)
    routes = settings.own_routes(decision.urgency, decision.place.project) or []
    routed_to = [_who(each) for each in routes if _channel(each) in (channel, EVERY_CHANNEL)]
    if who in team.members(each for each in routed_to if each not in _ROLES):
        return True  # The project's own route names them, so its members have chosen that.
    if not team.visibility_of(who).sees(decision):
        return False
    configured = settings.channel(recipient)
    if configured and configured.private is not None:
        return configured.private
    if any(f"{channel}:{role}" in routes for role in _ROLES):
        return True
    return channel in ("email", "sms") and one_reader is not False


def unreached(team: Team, notices: Collection[Delivery]) -> list[str]:
    """The people who get these notices only in the built-in mailbox, on no external channel."""
    reached = {each.to for each in notices if each.channel not in (MAILBOX, LOG)}
    people = (team.person(each.to) for each in notices if each.channel == MAILBOX)
    return [each.name for each in people if each and each.name not in reached]


def _is_an_ending(decision: Decision, event: Event) -> bool:
    """Whether the event settles the decision. A reversal that changed nothing settles nothing."""
    changed_nothing = decision.lineage.reverses and not decision.lineage.supersedes
    return isinstance(event.what, events.Resolved | events.Cancelled) and not changed_nothing


def _channel(recipient: str) -> str:
    return recipient.partition(":")[0]


def _who(recipient: str) -> str:
    return recipient.partition(":")[2]


def _mailboxes(names: Iterable[str]) -> list[str]:
    return [f"{MAILBOX}:{name}" for name in names]


def _asker_mailboxes(decision: Decision) -> list[str]:
    return _mailboxes(each.name for each in decision.requestors)


def _answerer_recipients(settings: Settings, decision: Decision) -> list[str]:
    """Those to whom the question is put."""
    actions = settings.request_actions(decision.urgency, decision.place.project)
    return _expand_actions(settings, decision, actions + _assignee_actions(settings, decision))


def _assignee_actions(settings: Settings, decision: Decision) -> list[str]:
    """Extra actions that reach the assignees, whom a project's own routes may leave out."""
    has_own_routes = settings.own_routes(decision.urgency, decision.place.project) is not None
    return REACH_THE_OVERSEER if has_own_routes and decision.assignment.assignees else []


def _choose_recipients(settings: Settings, decision: Decision, event: Event) -> list[str]:
    what = event.what
    match what:
        case events.Requested() | events.Joined():
            return _request_recipients(settings, decision, event.actor, what)
        case events.Assigned(cover_for=str()):
            actions = [f"{channel}:{what.to[0]}" for channel in (MAILBOX, EVERY_CHANNEL)]
            return [e for e in _expand_actions(settings, decision, actions) if _who(e) in what.to]
        case events.Opened() | events.Assigned():
            return [] if decision.waiting_for else _answerer_recipients(settings, decision)
        case events.Reminded():
            voters = {name for vote in decision.voting.votes for name in (vote.by, vote.seat)}
            actions = settings.reminder_actions(
                decision.urgency, what.reminder, decision.place.project
            )
            actions = actions + _assignee_actions(settings, decision)
            return [
                e for e in _expand_actions(settings, decision, actions) if _who(e) not in voters
            ]
        case events.Resolved(local=True):
            return _local_answer_recipients(settings, decision, what, event.at)
        case events.Resolved(deadline=True):
            return _outcome_recipients(settings, decision) + _answerer_recipients(
                settings, decision
            )
        case events.Resolved() | events.Cancelled() | events.Released():
            return _outcome_recipients(settings, decision)
        case events.Commented():
            return _comment_recipients(settings, decision, event)
        case events.Deadlocked():
            return (
                _answerer_recipients(settings, decision)
                + _mailboxes([OWNER])
                + _asker_mailboxes(decision)
            )
        case events.DeadlineLapsed() | events.PremiseReversed():
            return _asker_mailboxes(decision) + (
                _answerer_recipients(settings, decision) if decision.is_open else []
            )
        case events.ReleaseAsked():
            return [
                each
                for each in _answerer_recipients(settings, decision)
                if _who(each) != event.actor
            ]
        case events.Restored():
            return _mailboxes([OWNER])
        case events.Mirrored():
            return _asker_mailboxes(decision) if what.failed else []
        case events.Voted() | events.ReversalProposed() | events.Superseded() | events.Redacted():
            return []
        case events.Tracked() | events.Marked() | events.Unlinked() | events.VoteLapsed():
            return []
        case events.Announced():  # Only the session's person, and not the project's channel.
            actions = _expand_actions(settings, decision, REACH_THE_OVERSEER)
            return [e for e in actions if _who(e) in decision.assignment.assignees]
        case events.Instructed():
            return _asker_mailboxes(decision)
        case events.WorkMoved() | events.Used() | events.Finished() | events.Delivered():
            return []
        case _:
            assert_never(what)


def _request_recipients(
    settings: Settings, decision: Decision, asker: str, what: events.Requested | events.Joined
) -> list[str]:
    if isinstance(what, events.Requested) and what.local:
        return []
    receipt = _mailboxes([asker])
    is_news = what.urgent if isinstance(what, events.Joined) else not what.quiet
    if not is_news:
        # If it was answered at once, the answer is the receipt.
        return receipt if decision.status == "pending" else []
    contacts = _answerer_recipients(settings, decision) + receipt
    if decision.kind == "informational":
        return [each for each in contacts if _channel(each) in (MAILBOX, LOG)]
    return contacts


def _outcome_recipients(settings: Settings, decision: Decision) -> list[str]:
    if decision.precedent or decision.is_a_rejected_repeat:
        return _asker_mailboxes(decision)
    if decision.answer and decision.answer.in_advance:
        # An agent that asked over HTTP and was answered at once has the answer in its reply.
        already_knows = decision.ruled_at_once and not decision.requestors[0].claimed
        return [] if already_knows else _asker_mailboxes(decision)
    if decision.routine and decision.cancellation:
        return []  # Nobody needs to hear that a permission prompt was withdrawn.
    # A sender on the stream has no other way to learn the answer, and an agent that has moved on
    # has no other way to learn of a reversal.
    must_be_told = (
        each.name for each in decision.requestors if each.claimed or decision.lineage.supersedes
    )
    return _expand_actions(
        settings, decision, settings.resolve_actions(decision.urgency)
    ) + _mailboxes(must_be_told)


def _comment_recipients(settings: Settings, decision: Decision, event: Event) -> list[str]:
    commenters = [each.by for each in decision.comments if each.event < event.number]
    contacts = _asker_mailboxes(decision) + _mailboxes(commenters)
    comment = decision.comment_of(event.number)
    if comment and not comment.by_person:
        # An agent's reply goes to earlier commenters on the channels that brought the question.
        usual = _answerer_recipients(settings, decision)
        contacts += [
            each for each in usual if _channel(each) == MAILBOX or _who(each) in commenters
        ]
        if decision.has_a_persons_comment:  # They may have written it in a team's channel.
            shared = (each for each in usual if not settings.team.people.get(key(_who(each))))
            contacts += filter(settings.conversation, shared)
    return [each for each in contacts if each != f"{MAILBOX}:{event.actor}"]


def _local_answer_recipients(
    settings: Settings, decision: Decision, what: events.Resolved, at: float
) -> list[str]:
    """When an agent applies its own default, only people in quiet hours are told, by digest."""
    if what.authority != "auto" or decision.kind == "informational":
        return []
    return [
        each for each in _answerer_recipients(settings, decision) if settings.quiet_until(each, at)
    ]


def preview(
    settings: Settings, what: Happening, urgency: Urgency, project: str | None = None
) -> list[str]:
    """Who would be told if this happened to a question that names no assignees."""
    asker = Requestor(name="requestor", role="agent", credential="any")
    decision = Decision(
        id="",
        question="",
        urgency=urgency,
        requestors=(asker,),
        created_at=0,
        place=Place(project=project),
        assignment=Assignment(
            assignees=settings.team.members(settings.team.project(project).assignees)
        ),
    )
    contacts = of_event(settings, decision, Event(what, decision.id, 1, 0, asker.name))
    actions = settings.request_actions(urgency, project)
    if isinstance(what, events.Resolved):
        actions = settings.resolve_actions(urgency)
    elif isinstance(what, events.Reminded):
        actions = settings.reminder_actions(urgency, what.reminder, project)
    # A real requestor may have the channel that such an action names.
    return list(dict.fromkeys(contacts + [each for each in actions if _who(each) == "requestor"]))


def stand_ins(settings: Settings, decision: Decision, reminder: int) -> tuple[str, ...]:
    """The colleagues to whom this reminder escalates the question, if they may see it."""
    step = settings.ladder_step(decision.urgency, reminder) or []
    team = settings.team
    named = (_who(action) for action in step if _channel(action) not in (LOG, _RECORD_ONLY))
    people = team.members(who for who in named if who not in _ROLES)
    return tuple(e for e in people if not team.has_left(e) and team.belongs(e, decision))


def _expand_actions(settings: Settings, decision: Decision, actions: list[str]) -> list[str]:
    """The recipients that these actions from the settings stand for."""
    contacts = []
    for action in actions:
        channel = _channel(action)
        who = _who(action)
        if channel == LOG:
            contacts.append(action)
        elif channel != _RECORD_ONLY:
            for person in _expand_who(settings, decision, who):
                in_owners_place = who == OWNER and person != OWNER
                channels = _choose_channels(settings, decision, channel, person, in_owners_place)
                contacts += [f"{name}:{person}" for name in channels]
    return contacts


def _expand_who(settings: Settings, decision: Decision, who: str) -> list[str]:
    team = settings.team
    if who == "requestor":
        return [asker.name for asker in decision.requestors]
    asked = _people_asked(team, decision) if who in _ROLES else list(team.members([who]))
    voted = {vote.seat for vote in decision.voting.votes}
    covers = (team.cover_for(each, time.time()) for each in asked if each not in voted)
    return [*asked, *filter(None, covers)]


def _people_asked(team: Team, decision: Decision) -> list[str]:
    """The people whom the question is put to."""
    if not decision.assignment.assignees:
        members = map(team.person, team.members(team.project(decision.place.project).members or ()))
        return [OWNER, *(each.name for each in members if each and each.may_answer)]
    assignees = [
        name if name in decision.assignment.unknown_assignees else team.canonical_name(name)
        for name in decision.assignment.assignees
    ]
    # Only the assignees are told. But if none is a person with access, the owner is told too: at
    # once for a destructive question, and otherwise from the first reminder.
    no_person = all(
        name in decision.assignment.unknown_assignees or team.has_left(name) for name in assignees
    )
    if no_person and (decision.kind == "destructive" or decision.timing.reminders > 0):
        return [*assignees, OWNER]
    return assignees


def _choose_channels(
    settings: Settings, decision: Decision, channel: str, person: str, in_owners_place: bool
) -> list[str]:
    """The channels on which an action such as `email:human` reaches this person.

    If they stand in for the owner and lack that channel, their own channels are used.
    """
    own = list(settings.channels_of(person))
    if channel == MAILBOX or channel in own:
        return [channel]
    if channel != EVERY_CHANNEL and not in_owners_place:
        return []
    if decision.urgency == "high":
        return own
    # An SMS costs money and attention, so it is kept for urgent questions if there is a choice.
    return [name for name in own if name != "sms"] or own
