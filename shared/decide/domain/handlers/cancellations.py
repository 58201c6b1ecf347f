"""Cancels a question: checks who may do so, and releases or holds the work that it blocked."""

from decide.domain.errors import BadInput, NotAllowed
from decide.domain.handlers import answers, permissions, policy_checks, predecessors, topics
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import AGENTS_AND_PEOPLE, handles
from decide.domain.handlers.safety import Ending
from decide.domain.model import events
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Cancellation


class Cancel(Change, frozen=True):
    verb = "cancel"
    reason: str = ""
    release: bool | None = None
    """True for --release, False for --hold. With None, `safety.effect` decides."""


@handles(Cancel, by=AGENTS_AND_PEOPLE, to="cancel")
def cancel(ledger: Ledger, command: Cancel) -> Decision:
    decision = ledger.decision(command.decision_id)
    actor = ledger.actor
    if not actor.is_person and not decision.asked_by(actor.name):
        raise NotAllowed(
            f"An agent may cancel only its own question, and {actor.name} did not ask."
        )
    permissions.must_be_pending(decision)
    asked_alone = all(asker.name == actor.name for asker in decision.requestors)
    if not actor.is_person and not asked_alone:
        raise NotAllowed(f"Other agents have joined {decision.id}, so only a person may cancel it.")
    if not (asked_alone or actor.role == "admin"):
        permissions.must_be_assignee(actor, decision)
    if command.release:  # That lets the work go ahead, so it is checked like an approval.
        actor.must_be_person("say that the work goes ahead")
        permissions.must_be_assignee(actor, decision)
        permissions.must_be_able_to_approve(actor, decision)
        if decision.action:
            raise BadInput(
                "A cancellation does not approve an action. Choose its approving option."
            )
        if decision.needs_several_people:
            raise NotAllowed(
                f"It takes {decision.quorum} people to let this work go ahead. Cancel without "
                f"--release, and then each runs: decide release {decision.id}"
            )
    return withdraw(ledger, decision, command.reason, command.release)


def withdraw(
    ledger: Ledger, decision: Decision, reason: str, release: bool | None = None
) -> Decision:
    """Cancels without checking permissions. `release` is --release (True) or --hold (False)."""
    cancellation = Cancellation(by=ledger.actor.name, at=ledger.now, reason=reason)
    # Undo any proposed edit of a tool call, so that the record keeps what was asked.
    decision = policy_checks.with_asked_args(decision).but(
        status="cancelled", cancellation=cancellation
    )
    ending = Ending(by_person=ledger.actor.is_person, release=release)
    decision = answers.close(ledger, decision, ending)
    held = tuple(decision.work("held"))
    cancelled = events.Cancelled(unblocked=tuple(ledger.unblocked), held=held)
    decision = ledger.record(decision, cancelled)
    topics.note_ended(ledger, decision)
    predecessors.tell_followers(ledger, decision)
    return decision
