"""What becomes of a person's open questions when they leave, change role or get a cover."""

import contextlib
import time

from decide.domain.errors import ArchiveDown, Queued
from decide.domain.handlers import arrivals, covers, departures, stranded
from decide.domain.handlers.arrivals import Arrive
from decide.domain.handlers.covers import TellCover
from decide.domain.handlers.departures import Depart
from decide.domain.model.actors import SERVICE
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.names import OWNER
from decide.domain.model.team import Team
from decide.store.access import people
from decide.store.decisions import queries, reader
from decide.store.queues import commands
from decide.store.queues.gateway import Gateway, in_batches
from decide.store.server.client import Redis


async def _decisions_involving(client: Redis, name: str) -> list[Decision]:
    """The unfinished decisions that involve a person.

    While the archive is down, those that hold work are left out. Removing the person again hands
    those over.
    """
    decisions = {}
    with contextlib.suppress(ArchiveDown):
        async for decision in queries.unfinished(client):
            if departures.involves(decision, name):
                decisions[decision.id] = decision
    return list(decisions.values())


async def hand_on(
    client: Redis, gateway: Gateway, name: str, *, to: str | None, by: str
) -> list[Decision]:
    """Drops a person's votes and reassigns their questions to `to`. Returns those decisions."""

    async def handed_on(decision: Decision) -> Decision:
        command = Depart(decision_id=decision.id, name=name, to=to, by=by)
        return await _submit(gateway, decision, command)

    return await in_batches(handed_on, await _decisions_involving(client, name))


async def _submit(gateway: Gateway, decision: Decision, command: Change) -> Decision:
    with contextlib.suppress(Queued):  # A worker applies it when one runs.
        return (await gateway.submit(SERVICE, command)).decision or decision
    return decision


async def stranded_by(
    client: Redis, before: Team, after: Team, change: people.Change
) -> list[Decision]:
    """The questions that need someone else once a person's role or groups have changed."""
    if change.old is None or not change.alters_rights:
        return []
    moment = time.time()
    return [
        decision
        async for decision in reader.pending(client)
        if stranded.by_a_change(before, after, change.new.name, decision, moment)
    ]


async def after_a_change(
    gateway: Gateway, before: Team, after: Team, change: people.Change, *, to: str, by: str
) -> list[Decision]:
    """Hands on the stranded questions, and returns them. A policy's go to those whom it names."""
    name = change.new.name

    async def handed_on(decision: Decision) -> Decision:
        successor = OWNER if decision.has_policy_assignees else to
        command = Depart(decision_id=decision.id, name=name, to=successor, by=by)
        return await _submit(gateway, decision, command)

    questions = await in_batches(
        handed_on, await stranded_by(gateway.client, before, after, change)
    )
    if change.old and change.old.may_answer and not change.new.may_answer:
        await hand_on(gateway.client, gateway, name, to=None, by=by)  # Their votes end too.
    await _add_to_waiting_calls(gateway, after, change, by)
    return questions


async def _add_to_waiting_calls(
    gateway: Gateway, team: Team, change: people.Change, by: str
) -> None:
    """Assigns to a person the pending calls whose policy has come to name them."""
    if not (team.policies.policies and change.alters_rights):
        return
    name = change.new.name

    async def add(decision: Decision) -> Decision:
        command = Arrive(decision_id=decision.id, name=name, by=by)
        return await _submit(gateway, decision, command)

    pending = reader.pending(gateway.client)
    await in_batches(add, [e async for e in pending if arrivals.is_missing_from(team, e, name)])


async def waiting_for_cover(client: Redis, team: Team, absent: str, cover: str) -> list[Decision]:
    return [
        decision
        async for decision in reader.pending(client)
        if covers.passes_to(team, decision, absent, cover)
    ]


async def tell_cover(gateway: Gateway, questions: list[Decision], absent: str, by: str) -> None:
    async def tell(decision: Decision) -> Decision:
        command = TellCover(decision_id=decision.id, absent=absent, by=by)
        return await _submit(gateway, decision, command)

    await in_batches(tell, questions)


async def drop_votes(client: Redis, name: str, by: str) -> None:
    """Like `hand_on` with no successor, but only queues the commands. For operators' commands."""
    decisions = await _decisions_involving(client, name)
    await commands.send_as_service(
        client, (Depart(decision_id=decision.id, name=name, by=by) for decision in decisions)
    )
