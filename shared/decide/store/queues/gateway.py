"""Sends commands to the bead workers, and waits for what comes of each."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from typing import NoReturn, TypeVar

from decide.domain import errors, limits
from decide.domain.errors import Overloaded, Queued, Unreachable
from decide.domain.handlers import dispatch
from decide.domain.handlers.dispatch import Envelope
from decide.domain.model.actors import Actor
from decide.domain.model.commands import Command, Outcome
from decide.domain.model.decision import Decision
from decide.domain.views.record import DecisionJson, decision_json
from decide.store.operations import heartbeats
from decide.store.queues import commands
from decide.store.server import replication
from decide.store.server.client import Redis

T = TypeVar("T")
R = TypeVar("R")

_CHECK_EVERY = 0.5
_TIMEOUT = 10.0
_TIMEOUT_WITH_NO_WORKER = 1.5


class StillQueued(Queued):
    def __init__(self, command_id: str, why: str = "No worker has applied it yet.") -> None:
        super().__init__(
            f"It is stored, but not applied. {why} It takes effect once that is mended, and a "
            "refusal would arrive in your mail. See `decide status`."
        )
        self.command_id = command_id


class Gateway:
    def __init__(self, client: Redis, changed: Callable[[Decision], None]) -> None:
        """`changed` is called with the decision in each reply."""
        self._changed = changed
        self.client = client
        self._name = secrets.token_hex(8)
        self._awaited: dict[str, set[asyncio.Future[Outcome]]] = {}
        self._replied_at = 0.0

    async def listen(self) -> None:
        """Hands each reply to whoever waits for it. It runs for as long as the process does."""
        async with aclosing(commands.replies_to(self.client, self._name)) as replies:
            async for outcome in replies:
                if outcome.decision:
                    self._changed(outcome.decision)
                for future in self._awaited.get(outcome.receipt.id, ()):
                    if not future.done():
                        future.set_result(outcome)
                        self._replied_at = time.monotonic()

    async def submit(
        self,
        actor: Actor,
        command: Command,
        key: str | None = None,
        *,
        brief: bool = False,
        traceparent: str | None = None,
    ) -> Outcome:
        """Sends a command, waits for its outcome, and raises any refusal.

        `key` is an idempotency key. With `brief`, it is remembered only for an immediate retry.
        """
        dispatch.must_have_the_role(actor, type(command))
        if key is None:
            command_id = secrets.token_hex(16)
        else:
            command_id = dispatch.repeatable_id(actor, command, key)
        envelope = Envelope(
            id=command_id,
            actor=actor,
            command=command,
            reply_to=self._name,
            is_keyed=bool(key) and not brief,
            traceparent=traceparent,
        )
        future: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._awaited.setdefault(command_id, set()).add(future)
        try:
            entry_id = await commands.send(self.client, envelope)
            outcome = await self._reply(command_id, entry_id, future)
            if (refusal := outcome.receipt.refusal) and refusal.code == Queued.code:
                await self._must_be_stored(command_id, entry_id)
                raise StillQueued(command_id, refusal.message)
            if replication.needed():
                replicated = await commands.stored_outcome(self.client, command_id)
                if replicated is None:
                    _raise_failed_over()
                outcome = replicated
            return accepted(outcome)
        finally:
            self._awaited[command_id].discard(future)
            if not self._awaited[command_id]:
                del self._awaited[command_id]

    async def _reply(
        self, command_id: str, entry_id: str, future: "asyncio.Future[Outcome]"
    ) -> Outcome:
        started = time.monotonic()
        while True:
            await asyncio.wait([future], timeout=_CHECK_EVERY)
            if future.done():
                return future.result()
            # A published reply is lost if the subscription was down. The receipt is not.
            if outcome := await commands.stored_outcome(self.client, command_id):
                return outcome
            working = await heartbeats.alive(self.client, "beads")
            if time.monotonic() - started > (_TIMEOUT if working else _TIMEOUT_WITH_NO_WORKER):
                await self._must_be_stored(command_id, entry_id)
                raise StillQueued(command_id)

    async def _must_be_stored(self, command_id: str, entry_id: str) -> None:
        await replication.read(self.client)
        queued = await commands.is_queued(self.client, entry_id)
        if not (queued or await commands.stored_outcome(self.client, command_id)):
            _raise_failed_over()

    async def must_have_room(self, limit: int) -> None:
        """Refuses a new question if the backlog is full. Asks Redis only if replies are slow."""
        slow = time.monotonic() - self._replied_at > _CHECK_EVERY or len(self._awaited) >= limit
        if slow and await commands.backlog(self.client) >= limit:
            raise Overloaded(
                f"The backlog has reached its limit of {limit:,} commands, so no new question is "
                "taken. See `decide status`."
            )


async def in_batches(submit: Callable[[T], Awaitable[R]], items: Sequence[T]) -> list[R]:
    """Calls `submit` for each item, a batch at a time, so that other commands get their turn."""
    results: list[R] = []
    for at in range(0, len(items), limits.ANSWERED_AT_ONCE):
        results += await asyncio.gather(*map(submit, items[at : at + limits.ANSWERED_AT_ONCE]))
    return results


def _raise_failed_over() -> NoReturn:
    raise Unreachable("Redis failed over before this was safe. Try again; repeating is safe.")


def accepted(outcome: Outcome) -> Outcome:
    """The outcome of a command that was applied. A refusal is raised as its error."""
    if refusal := outcome.receipt.refusal:
        record = decision_json(outcome.decision) if outcome.decision else None
        raise errors.named(refusal.code)(refusal.message, record)
    return outcome


def outcome_json(outcome: Outcome) -> DecisionJson:
    assert outcome.decision
    return decision_json(outcome.decision, outcome.receipt)
