"""What becomes of a person's open questions and votes once their access has ended."""

import contextlib

from decide.domain.errors import ArchiveDown, Queued
from decide.domain.handlers import departures
from decide.domain.handlers.departures import Depart
from decide.domain.model.actors import SERVICE
from decide.domain.model.decision import Decision
from decide.store.decisions import queries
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
        with contextlib.suppress(Queued):  # A worker applies it when one runs.
            return (await gateway.submit(SERVICE, command)).decision or decision
        return decision

    return await in_batches(handed_on, await _decisions_involving(client, name))


async def drop_votes(client: Redis, name: str, by: str) -> None:
    """Like `hand_on` with no successor, but only queues the commands. For operators' commands."""
    decisions = await _decisions_involving(client, name)
    await commands.send_as_service(
        client, (Depart(decision_id=decision.id, name=name, by=by) for decision in decisions)
    )
