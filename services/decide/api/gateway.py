"""Publishes commands and waits for the bead worker's replies."""

import asyncio
import secrets
import time
from collections.abc import Callable
from typing import NoReturn

from decide.domain import errors
from decide.domain.errors import Overloaded, Queued, Unreachable
from decide.domain.model.actors import Actor
from decide.domain.model.commands import Action, Command, Outcome
from decide.domain.model.decision import Decision, Receipt
from decide.domain.model.question import digest
from decide.domain.views import as_json
from decide.domain.views.schemas import DecisionJson
from decide.store import keys
from decide.store.decisions import records
from decide.store.operations import heartbeats
from decide.store.server import replication
from decide.store.server.connection import Redis

_CHECK_EVERY = 0.5
_PATIENCE, _PATIENCE_WITH_NO_WORKER = 10.0, 1.5


class StillQueued(Queued):
    def __init__(self, command_id: str) -> None:
        super().__init__(
            "It is stored, but no bead worker has applied it yet. It takes effect when one does, "
            "and a refusal would arrive in your mail. See `decide status`."
        )
        self.command_id = command_id


class Gateway:
    def __init__(self, client: Redis, changed: Callable[[Decision], None]) -> None:
        self._changed = changed
        self._client, self._name = client, secrets.token_hex(8)
        self._awaited: dict[str, set[asyncio.Future[Outcome]]] = {}
        self._replied_at = 0.0

    async def listen(self) -> None:
        async with self._client.pubsub(ignore_subscribe_messages=True) as replies:
            await replies.subscribe(keys.replies(self._name))
            while True:
                if message := await replies.get_message(timeout=1.0):
                    outcome = Outcome.model_validate_json(message["data"])
                    if outcome.decision:
                        self._changed(outcome.decision)
                    for future in self._awaited.get(outcome.receipt.id, ()):
                        if not future.done():
                            future.set_result(outcome)
                            self._replied_at = time.monotonic()

    async def submit(self, actor: Actor, action: Action, key: str | None = None) -> Outcome:
        """Raises the refusal, if there is one. The same key and action get the same reply."""
        if key is None:
            command_id = secrets.token_hex(16)
        else:
            command_id = digest(actor.name, key, action.model_dump_json())
        command = Command(id=command_id, actor=actor, action=action, reply_to=self._name)
        future: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._awaited.setdefault(command_id, set()).add(future)
        try:
            entry_id = await self._client.xadd(keys.COMMANDS, {"json": command.model_dump_json()})
            outcome = await self._reply(command_id, entry_id, future)
            if replication.needed():
                outcome = await self.outcome(command_id) or _undone()
            return accepted(outcome)
        finally:
            self._awaited[command_id].discard(future)
            if not self._awaited[command_id]:
                del self._awaited[command_id]

    async def _reply(
        self, command_id: str, entry_id: str, future: "asyncio.Future[Outcome]"
    ) -> Outcome:
        started = time.monotonic()
        while not (await asyncio.wait([future], timeout=_CHECK_EVERY))[0]:
            # A published reply is lost if the subscription was down. The receipt is not.
            if outcome := await self.outcome(command_id):
                return outcome
            working = await heartbeats.alive(self._client, "beads")
            if time.monotonic() - started > (_PATIENCE if working else _PATIENCE_WITH_NO_WORKER):
                await self._must_be_stored(command_id, entry_id)
                raise StillQueued(command_id)
        return future.result()

    async def _must_be_stored(self, command_id: str, entry_id: str) -> None:
        await replication.read(self._client)
        queued = await self._client.xrange(keys.COMMANDS, entry_id, entry_id)
        if not (queued or await self.outcome(command_id)):
            _undone()

    async def must_have_room(self, limit: int) -> None:
        """For a new question. The backlog is counted only while replies are slow to come."""
        slow = time.monotonic() - self._replied_at > _CHECK_EVERY or len(self._awaited) >= limit
        if slow and await self._client.xlen(keys.COMMANDS) >= limit:
            raise Overloaded(
                f"The backlog has reached its limit of {limit:,} commands, so no new question is "
                "taken. See `decide status`."
            )

    async def outcome(self, command_id: str) -> Outcome | None:
        if (receipt := await records.get_safely(self._client, Receipt, command_id)) is None:
            return None
        decision = await records.get_safely(self._client, Decision, receipt.decision_id or "")
        return Outcome(receipt=receipt, decision=decision)


def _undone() -> NoReturn:
    raise Unreachable("Redis failed over before this was safe. Try again; repeating is safe.")


def accepted(outcome: Outcome) -> Outcome:
    if refusal := outcome.receipt.refusal:
        about = outcome.decision and as_json.decision_json(outcome.decision)
        raise errors.named(refusal.code)(refusal.message, about)
    return outcome


def outcome_json(outcome: Outcome) -> DecisionJson:
    assert outcome.decision
    record = as_json.decision_json(outcome.decision)
    record["replayed"] = outcome.receipt.replayed
    record["unblocked"] = list(outcome.receipt.unblocked)
    return record
