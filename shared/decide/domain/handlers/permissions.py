"""Declares a command's handler together with who may send it, and holds the shared checks.

An authority is the way in which an answer is given: by a person, a signed link, an agent, a rule
and so on. `reported` is an agent's unverified word that its question was answered elsewhere. A
reversal is a new decision that replaces an answer. A cover answers for a colleague who is away.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from decide.domain.errors import Conflict, NotAllowed
from decide.domain.handlers import safety
from decide.domain.handlers.ledger import Ledger
from decide.domain.model.actors import SERVICE, Actor
from decide.domain.model.commands import Command
from decide.domain.model.decision import REASONS, Decision
from decide.domain.model.kinds import GATE_KINDS, Authority
from decide.domain.text import shorten

C = TypeVar("C", bound=Command)
D = TypeVar("D", bound=Decision | None)

RoleCheck = Callable[[Actor, str], None]
"""Raises `NotAllowed` unless the actor's role may do the thing that is named."""

AGENTS_AND_PEOPLE: RoleCheck = Actor.must_not_be_viewer
PEOPLE: RoleCheck = Actor.must_be_person
ADMINS: RoleCheck = Actor.must_be_admin


def _must_be_the_service(actor: Actor, to: str) -> None:
    if actor != SERVICE:
        raise NotAllowed(f"Only the service itself may {to}.")


def _must_be_an_agent(actor: Actor, action: str) -> None:
    if actor.role != "agent":
        raise NotAllowed(f"Only an agent may {action}. Use an agent's token.")


THE_SERVICE: RoleCheck = _must_be_the_service
AGENTS: RoleCheck = _must_be_an_agent


@dataclass(frozen=True)
class Handler:
    command: type[Command]
    run: Callable[[Ledger, Any], Decision | None]
    role_check: RoleCheck
    to: str
    """What the command does, in the words of a refusal: "Only an admin may {to}"."""
    decision_check: Callable[[Actor, Any, Decision], None] | None


HANDLERS: dict[str, Handler] = {}
"""By the command's `verb`, such as `resolve`. Importing `dispatch` fills it."""


def handles(
    command: type[C],
    *,
    by: RoleCheck,
    to: str,
    check: Callable[[Actor, C, Decision], None] | None = None,
) -> Callable[[Callable[[Ledger, C], D]], Callable[[Ledger, C], D]]:
    """Makes a function the handler of a command, which only the roles in `by` may send.

    The API applies `by` before it queues the command, and `check` too unless a person is
    answering, so a refusal comes even while no worker runs. The worker applies both again.
    """

    def register(run: Callable[[Ledger, C], D]) -> Callable[[Ledger, C], D]:
        HANDLERS[command.verb] = Handler(command, run, by, to, check)
        return run

    return register


def must_be_entitled(actor: Actor, decision: Decision, authority: Authority) -> None:
    """Refuses an actor who may not answer this decision with this authority."""
    if decision.lineage.reverses:
        actor.must_be_person("answer a reversal")
    if authority == "reported":
        asker = decision.requestors[0]
        if not decision.reportable or asker.credential != actor.credential:
            raise NotAllowed(f"{decision.id} cannot be settled by a report. It waits for a person.")
        if asker.name != actor.name:
            raise NotAllowed(f"Only {asker.name} may report its own prompt.")
    elif not actor.is_person:
        if actor.name not in decision.assignment.assignees:
            raise NotAllowed(
                f"An agent may answer only what is assigned to it by name, and {decision.id} is "
                f"not assigned to {actor.name}. Wait for a person: decide wait {decision.id}"
            )
        for asker in decision.requestors:
            if asker.credential == actor.credential or asker.name == actor.name:
                raise NotAllowed("An agent may not answer what was asked with its own credential.")
    must_be_assignee(actor, decision)
    must_have_authority(decision, authority)


def must_be_assignee(actor: Actor, decision: Decision) -> None:
    if not decision.admits(actor):
        if voter := next(filter(decision.vote_of, actor.covers), None):
            raise NotAllowed(f"{voter} has voted on {decision.id}, so their cover does not.")
        raise NotAllowed(
            f"{decision.id} is assigned to {', '.join(decision.assignment.assignees)}. "
            "They or an admin can hand it over with `decide assign`."
        )


def must_be_able_to_approve(actor: Actor, decision: Decision) -> None:
    """Refuses approval by a person in `not_by`, and by a script where a terminal is required."""
    if decision.bars(actor.name):
        raise NotAllowed(
            f"{actor.name} may not approve {decision.id}, since it was asked with --not-by. "
            "Someone else has to."
        )
    if decision.kind in GATE_KINDS:  # Destructive, or a confirmation.
        actor.must_be_present(f"approve {decision.id}")


def must_have_authority(decision: Decision, authority: Authority) -> None:
    if reason := safety.why_a_person(decision, authority):
        raise NotAllowed(f"{decision.id} needs a person: {REASONS[reason]}.")


def must_be_pending(decision: Decision) -> None:
    if decision.answer:
        raise Conflict(
            f"{decision.id} was already answered by {decision.answer.by}: "
            f"{shorten(decision.answer_text or '', 200)}. The first answer stands."
        )
    if decision.cancellation:
        raise Conflict(f"{decision.id} was already cancelled by {decision.cancellation.by}.")


def must_be_open(decision: Decision) -> None:
    """Refuses a decision that is settled, or that still waits for another."""
    must_be_pending(decision)
    if earlier := decision.waiting_for:
        raise Conflict(f"{decision.id} cannot be answered until {', '.join(earlier)} is settled.")
