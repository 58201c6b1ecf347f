"""People and the asking agent talk about a decision, before or after its answer."""

from decide.domain import limits
from decide.domain.errors import BadInput, NotAllowed
from decide.domain.model.commands import Remark
from decide.domain.model.decision import Comment, Decision
from decide.domain.rules import deadlines
from decide.domain.rules.ledger import Ledger


def comment(ledger: Ledger, action: Remark) -> Decision:
    decision, actor = ledger.decision(action.decision_id), ledger.actor
    actor.must_not_be_viewer("comment")
    if not (actor.is_person or decision.asked_by(actor.name) or actor.name in decision.assignees):
        raise NotAllowed("An agent may comment only on what it asked or is assigned.")
    if len(decision.comments) >= limits.COMMENTS:
        raise BadInput(f"{decision.id} has {limits.COMMENTS} comments, which is the limit.")
    decision = ledger.record(added(ledger, decision, action.text), "commented")
    # Whatever a person wrote, it may be an objection to the default.
    return deadlines.lift_if_unsafe(ledger, decision) if actor.is_person else decision


def added(ledger: Ledger, decision: Decision, text: str) -> Decision:
    """With the actor's comment, which belongs to the event that is recorded next."""
    said = Comment(
        by=ledger.actor.name,
        by_person=ledger.actor.is_person,
        at=ledger.now,
        text=text,
        event=decision.events + 1,
    )
    return decision.but(comments=(*decision.comments, said))
