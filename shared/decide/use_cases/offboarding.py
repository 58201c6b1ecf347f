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


async def _theirs(client: Redis, name: str) -> list[Decision]:
    """While the archive is down, held work is left out. Removing them again hands that on."""
    theirs = {}
    with contextlib.suppress(ArchiveDown):
        async for each in queries.unfinished(client):
            if departures.involves(each, name):
                theirs[each.id] = each
    return list(theirs.values())


async def hand_on(
    client: Redis, gateway: Gateway, name: str, *, to: str | None, by: str
) -> list[Decision]:
    """Drops their votes, and gives their seats to `to`. Returns the decisions that were theirs."""

    async def handed_on(decision: Decision) -> Decision:
        command = Depart(decision_id=decision.id, name=name, to=to, by=by)
        with contextlib.suppress(Queued):  # A worker applies it when one runs.
            return (await gateway.submit(SERVICE, command)).decision or decision
        return decision

    return await in_batches(handed_on, await _theirs(client, name))


async def drop_votes(client: Redis, name: str, by: str) -> None:
    """Queues the same with no hand-over, for an operator's command that waits for no worker."""
    theirs = await _theirs(client, name)
    await commands.send_as_service(
        client, (Depart(decision_id=e.id, name=name, by=by) for e in theirs)
    )
