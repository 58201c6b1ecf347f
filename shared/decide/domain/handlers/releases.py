"""Handles `decide release`: a person unblocks work that a refusal or cancellation left held."""

from decide.domain.errors import Conflict, NotAllowed
from decide.domain.handlers import blocking, permissions
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import PEOPLE, handles
from decide.domain.model import events
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision


class Release(Change, frozen=True):
    verb = "release"


@handles(Release, by=PEOPLE, to="release held work")
def release(ledger: Ledger, command: Release) -> Decision:
    decision = ledger.decision(command.decision_id)
    permissions.must_be_assignee(ledger.actor, decision)
    permissions.must_be_able_to_approve(ledger.actor, decision)
    if decision.status == "pending":
        raise Conflict(f"{decision.id} is still pending. Answer it or cancel it first.")
    if decision.lineage.superseded_by:
        raise Conflict(
            f"{decision.id} was reversed. Its work is with {decision.lineage.superseded_by}."
        )
    if not decision.work("held"):
        raise Conflict(f"{decision.id} holds no work, so there is nothing to release.")
    # A cover, who answers for an absent assignee, passes `must_be_assignee` but not `is_for`.
    if decision.needs_several_people and not decision.is_for(ledger.actor.name):
        raise NotAllowed(
            f"It takes {decision.quorum} of its assignees themselves, and not a cover."
        )
    still_here = (name for name in decision.releasers if not ledger.env.team.has_left(name))
    decision = decision.but(releasers=tuple(dict.fromkeys([*still_here, ledger.actor.name])))
    # Releasing needs the same quorum as approving, or one person could override the vote.
    if len(decision.releasers) < (decision.quorum or 1):
        return ledger.record(decision, events.ReleaseAsked())
    decision = blocking.unblock(ledger, decision)
    return ledger.record(decision, events.Released(unblocked=tuple(ledger.unblocked)))
