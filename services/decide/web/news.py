"""Words the inbox's banners: the result of a submitted form, and changes that others made."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from decide.domain.model import events
from decide.domain.model.actors import Actor
from decide.domain.model.decision import Decision
from decide.domain.model.events import Event
from decide.domain.text import counted, shorten
from decide.domain.views import policies
from decide.domain.views.record import decision_json

_WIDTH = 60
_SETTLING_EVENTS = (events.Resolved, events.Cancelled, events.Superseded)
_FIXED_RESULTS = {"comment": "Comment sent", "mark": "Marked"}


def _describe_outcome(decision: Decision) -> str:
    if not decision.answer:
        return "Cancelled"
    mark = "✗" if decision.approved is False else "✓"
    edited = "" if decision.answer.args is None else " (edited)"
    return f"{mark} {shorten(decision.answer_text or '', _WIDTH)}{edited}"


def _describe_vote(decision: Decision, person: Actor) -> str:
    if not (own := decision.vote_of(person.name)):
        handed_on = not decision.lineage.reverses and policies.handed_on(decision_json(decision))
        return handed_on or "Proposed. It waits for those who decided it."
    tally = Counter(each.stance for each in decision.voting.votes)
    label = shorten(decision.vote_text(own), _WIDTH)
    return f"You voted {label}: {tally[own.stance]} of the {decision.quorum} votes that it needs"


def describe_result(decision: Decision, form_name: str, person: Actor) -> str:
    """What a person's form did, given the decision as it is afterwards."""
    held = len(decision.work("held"))
    if form_name in _FIXED_RESULTS:
        return _FIXED_RESULTS[form_name]
    if form_name == "assign":
        return f"Handed to {shorten(', '.join(decision.assignment.assignees), _WIDTH)}"
    if form_name == "release":
        return f"Noted. It takes {decision.quorum} people." if held else "The work is released"
    if decision.status == "pending":
        return _describe_vote(decision, person)
    if held:
        return f"{_describe_outcome(decision)} · {counted(held, 'task')} held"
    if decision.blocks:
        return f"{_describe_outcome(decision)} · {counted(len(decision.blocks), 'task')} released"
    return _describe_outcome(decision)


class News(NamedTuple):
    event: int
    """The number of the event. It is news to a page that shows an earlier revision."""
    text: str


def latest_news(decision: Decision, happened: Sequence[Event], person: Actor) -> list[News]:
    """Up to two banners: the latest event that settled the decision, and the latest other."""
    endings = list[News]()
    others = list[News]()
    for event in happened:
        if text := _describe_event(decision, event, person):
            kind = endings if isinstance(event.what, _SETTLING_EVENTS) else others
            kind.append(News(event.number, text))
    return [*endings[-1:], *others[-1:]]


def _describe_event(decision: Decision, event: Event, person: Actor) -> str | None:
    who = "you" if event.actor == person.name else shorten(event.actor, 30)
    what = event.what
    match what:
        case events.Resolved(deadline=True):
            return f"The deadline passed: {_describe_outcome(decision)}"
        case events.Resolved(authority="rule"):
            return f"Answered by a rule: {_describe_outcome(decision)}"
        case events.Resolved():
            return f"Answered by {who}: {_describe_outcome(decision)}"
        case events.Cancelled():
            return f"Cancelled by {who}"
        case events.Superseded():
            return "Reversed: this answer no longer stands"
        case events.Commented() if event.actor != person.name:
            comment = decision.comment_of(event.number)
            return f"{who} wrote: {shorten(comment.text, 200)}" if comment else None
        case events.Assigned(cover_for=str()):
            return f"{shorten(what.to[0], 30)} now covers for {shorten(what.cover_for or '', 30)}"
        case events.Assigned(edited=True):
            return f"Edited by {who}, so it now needs {shorten(', '.join(what.to), _WIDTH)}"
        case events.Used():
            return "Its agent has used the approval"
        case events.Finished():
            return "The call ran" if what.ok else "The call failed"
        case events.Assigned():
            return f"Handed to {shorten(', '.join(what.to), _WIDTH)} by {who}"
        case events.Deadlocked():
            return "The vote is tied"
        case events.Voted() if event.actor != person.name:
            vote = decision.vote_of(event.actor)
            return f"{who} voted {shorten(decision.vote_text(vote), _WIDTH)}" if vote else None
        case events.Joined() if event.number == decision.must_read:
            return "Another request joined, in other words. Read it before you answer."
        case events.PremiseReversed():
            return "A decision that this one follows was reversed"
        case events.ReversalProposed():
            return f"A reversal was proposed by {who}"
        case events.Opened():
            return "It can now be answered"
        case events.DeadlineLapsed():
            return "Its deadline is lifted"
        case events.Released():
            return f"Its work was released by {who}"
        case events.Redacted():
            return "Text was erased from it"
    return None
