"""The commands stream, and the channels on which outcomes return to their senders."""

import secrets
from collections.abc import AsyncGenerator, Iterable

from decide.domain.errors import Queued
from decide.domain.handlers.dispatch import Envelope
from decide.domain.model.actors import SERVICE
from decide.domain.model.commands import Command, Outcome
from decide.domain.stored import Receipt, Refusal
from decide.store import keys
from decide.store.decisions import reader, records
from decide.store.server.client import Redis
from decide.store.server.commit import Commit, Entry


async def send(client: Redis, envelope: Envelope) -> str:
    """Adds a command to the stream, and returns the ID of its entry."""
    return await client.xadd(keys.COMMANDS, {"json": envelope.model_dump_json()})


async def send_as_service(client: Redis, commands: Iterable[Command]) -> None:
    """Adds commands from the service's own workers, which wait for no reply."""
    async with client.pipeline(transaction=False) as pipe:
        for command in commands:
            envelope = Envelope(id=secrets.token_hex(16), actor=SERVICE, command=command)
            pipe.xadd(keys.COMMANDS, {"json": envelope.model_dump_json()})
        await pipe.execute()


async def backlog(client: Redis) -> int:
    return await client.xlen(keys.COMMANDS)


async def is_queued(client: Redis, entry_id: str) -> bool:
    return bool(await client.xrange(keys.COMMANDS, entry_id, entry_id))


def commit_for(entry: Entry) -> Commit:
    """A commit that takes a command or request off its stream."""
    commit = Commit(entry)
    commit.write("XDEL", entry.stream, entry.id)
    return commit


def reply(commit: Commit, process: str, outcome: Outcome) -> None:
    commit.confirm("PUBLISH", keys.replies(process), outcome.model_dump_json(exclude_defaults=True))


def refuse(commit: Commit, command_id: str, process: str, refusal: Refusal) -> None:
    """Tells a waiting sender that its command could not be handled, or is still queued."""
    receipt = Receipt(id=command_id, refusal=refusal)
    if refusal.code != Queued.code:
        value = records.encode(receipt)
        ttl = str(receipt.retention)
        commit.confirm("SET", keys.record((Receipt, command_id)), value, "NX", "EX", ttl)
    reply(commit, process, Outcome(receipt=receipt))


async def replies_to(client: Redis, process: str) -> AsyncGenerator[Outcome, None]:
    """The outcomes published for a process. Any sent while it is not listening are lost."""
    async with client.pubsub(ignore_subscribe_messages=True) as subscription:
        await subscription.subscribe(keys.replies(process))
        while True:
            if message := await subscription.get_message(timeout=5.0):
                yield Outcome.model_validate_json(message["data"])


async def stored_outcome(client: Redis, command_id: str) -> Outcome | None:
    """What came of a command, from its receipt. None if no worker has applied it."""
    if (receipt := await records.get_safely(client, Receipt, command_id)) is None:
        return None
    decision = await reader.get_safely(client, receipt.decision_id) if receipt.decision_id else None
    return Outcome(receipt=receipt, decision=decision)
