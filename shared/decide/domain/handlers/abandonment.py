"""Cancels a question that was asked with `while_waiting`, once its agent stops waiting.

Any work that it blocked stays held. The agent can prevent all this with `Keep`, which turns it into
an ordinary question.
"""

from decide.domain.errors import Conflict, NotAllowed
from decide.domain.handlers import cancellations, permissions
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import AGENTS_AND_PEOPLE, THE_SERVICE, handles
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision


class Abandon(Change, frozen=True):
    verb = "abandon"


@handles(Abandon, by=THE_SERVICE, to="withdraw an abandoned question")
def abandon(ledger: Ledger, command: Abandon) -> Decision:
    decision = ledger.decision(command.decision_id)
    permissions.must_be_pending(decision)
    if not decision.while_waiting:
        raise Conflict(f"Its agent has kept {decision.id} open.")
    return cancellations.withdraw(ledger, decision, "Its agent no longer waits.", release=False)


class Keep(Change, frozen=True):
    verb = "keep"


@handles(Keep, by=AGENTS_AND_PEOPLE, to="keep a question open")
def keep(ledger: Ledger, command: Keep) -> Decision:
    decision = ledger.decision(command.decision_id)
    if not decision.asked_by(ledger.actor.name):
        raise NotAllowed(f"Only the agent that asked {decision.id} may keep it open.")
    if decision.status == "pending":
        decision = decision.but(while_waiting=False)
        ledger.put(decision)
    return decision
