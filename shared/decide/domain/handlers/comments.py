"""Adds a comment to a decision, before or after its answer."""

from decide.domain import limits
from decide.domain.errors import BadInput, NotAllowed
from decide.domain.handlers import lifted_deadlines
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import AGENTS_AND_PEOPLE, handles
from decide.domain.model import events
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Comment


class AddComment(Change, frozen=True):
    verb = "comment"
    text: str


@handles(AddComment, by=AGENTS_AND_PEOPLE, to="comment")
def comment(ledger: Ledger, command: AddComment) -> Decision:
    decision = ledger.decision(command.decision_id)
    actor = ledger.actor
    if not (
        actor.is_person
        or decision.asked_by(actor.name)
        or actor.name in decision.assignment.assignees
    ):
        raise NotAllowed("An agent may comment only on what it asked or is assigned.")
    if not actor.is_person:
        ledger.env.capacity.must_not_be_short()
    if len(decision.comments) >= limits.COMMENTS:
        raise BadInput(f"{decision.id} has {limits.COMMENTS} comments, which is the limit.")
    said = Comment(
        by=actor.name,
        by_person=actor.is_person,
        at=ledger.now,
        text=command.text,
        event=decision.events + 1,
    )
    decision = ledger.record(decision.but(comments=(*decision.comments, said)), events.Commented())
    if actor.is_person:  # It may be an objection, so the deadline must not apply the default.
        decision = lifted_deadlines.lift_if_unsafe(ledger, decision)
    return decision
