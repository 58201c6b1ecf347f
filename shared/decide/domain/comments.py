"""People and the asking agent talk about a decision, before or after its answer."""

from decide.domain import limits
from decide.domain.commands import Remark
from decide.domain.errors import BadInput, NotAllowed
from decide.domain.ledger import Ledger
from decide.domain.records import Comment, Decision


def comment(ledger: Ledger, action: Remark) -> Decision:
    decision, actor = ledger.decision(action.decision_id), ledger.actor
    actor.must_not_be_viewer("comment")
    if not (actor.is_person or decision.asked_by(actor.name) or actor.name in decision.assignees):
        raise NotAllowed("An agent may comment only on what it asked or is assigned.")
    if len(decision.comments) >= limits.COMMENTS:
        raise BadInput(f"{decision.id} has {limits.COMMENTS} comments, which is the limit.")
    said = Comment(
        by=actor.name,
        by_person=actor.is_person,
        at=ledger.now,
        text=action.text,
        event=decision.events + 1,
    )
    return ledger.record(decision.but(comments=(*decision.comments, said)), "commented")
