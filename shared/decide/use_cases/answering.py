"""Answers a question on a person's behalf, for the inbox, answer links and chats."""

from decide.domain.errors import BadInput, Unconfirmed
from decide.domain.handlers import dispatch
from decide.domain.handlers.answers import Resolve
from decide.domain.handlers.votes import BreakTie, CastVote
from decide.domain.model.actors import Actor
from decide.domain.model.bodies import Always, Reply
from decide.domain.model.commands import Command, Outcome
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import Authority
from decide.store.queues.gateway import Gateway
from decide.use_cases.submitting import submit


async def answer_for(
    gateway: Gateway,
    person: Actor,
    decision: Decision,
    reply: Reply,
    *,
    authority: Authority = "person",
    confirmed: bool = False,
    break_tie: bool = False,
    always: Always | None = None,
    once: str | None = None,
) -> Outcome:
    """Sends the reply as the answer, vote or tie-break that the question takes.

    `once` is an idempotency key, which makes a double tap harmless. Raises `Unconfirmed` if a
    destructive question needs confirming, and otherwise any refusal from the command's handler.
    """
    reply = reply.model_copy(update={"unless_destructive": not confirmed})
    command: Command
    if always and (break_tie or decision.quorum):
        raise BadInput("A vote makes no rule. Leave it out.")
    if break_tie:
        command = BreakTie(decision_id=decision.id, reply=reply)
    elif decision.quorum:
        command = CastVote(decision_id=decision.id, reply=reply, authority=authority)
    else:
        command = Resolve(decision_id=decision.id, reply=reply, authority=authority, always=always)
    dispatch.must_have_the_role(person, type(command))
    needs_second_step = decision.kind == "destructive" and decision.status == "pending"
    # A link gets no second step: the rules refuse it a destructive question.
    if needs_second_step and authority == "person" and not confirmed:
        raise Unconfirmed(f"{decision.id} is destructive. Read your answer again, and confirm it.")
    return await submit(gateway, person, command, once)
