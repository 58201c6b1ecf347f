"""Submits a caller's command, and then runs its follow-up."""

from decide.domain.model.actors import Actor
from decide.domain.model.commands import Command, Outcome
from decide.store.queues.gateway import Gateway
from decide.use_cases import waiting_calls


async def submit(
    gateway: Gateway, actor: Actor, command: Command, key: str | None = None, *, brief: bool = False
) -> Outcome:
    """Submits a command. Any rule that it made then answers the calls that are waiting."""
    outcome = await gateway.submit(actor, command, key, brief=brief)
    if not outcome.receipt.rule_id:
        return outcome
    made = outcome.decision.made_rules if outcome.decision else ()
    answered = await waiting_calls.answer(gateway, made or [outcome.receipt.rule_id])
    return outcome.but(also_answered=tuple(answered))
