"""Shared by the agent-framework adapters: asks for approvals, and reports outcomes."""

import asyncio
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from decide.client import Approval, AsyncClient, Client, operations
from decide.client.approvals import ToolCall, approve_all, report_if_possible
from decide.client.steps import Duration, Steps
from decide.domain.validation import unknown

T = TypeVar("T")

_SET_FOR_EACH_CALL = {"action", "input", "key", "queue_timeout", "wait"}


@dataclass(frozen=True)
class Asker:
    client: Client | AsyncClient | None
    """With none, each turn uses a client of its own, for the service that the environment names."""
    timeout: Duration | None
    more: Mapping[str, Any] = field(default_factory=dict)
    """Further fields of each request, such as `assignees`."""

    def __post_init__(self) -> None:
        """Refuses a misspelt field now, and not in the middle of a run."""
        known = inspect.signature(operations.request).parameters.keys() - _SET_FOR_EACH_CALL
        for name in self.more.keys() - known:
            raise TypeError(unknown("field of a request", name, sorted(known)))

    def ask(self, calls: Sequence[ToolCall]) -> list[Approval]:
        return self._run(approve_all(calls, self.timeout, self.more))

    async def ask_async(self, calls: Sequence[ToolCall]) -> list[Approval]:
        return await self._run_async(approve_all(calls, self.timeout, self.more))

    def report(self, approval: Approval, failure: object | None) -> None:
        """Reports the outcome of an approved call. `failure` is its error, if it failed."""
        self._run(_report(approval, failure))

    async def report_async(self, approval: Approval, failure: object | None) -> None:
        await self._run_async(_report(approval, failure))

    def _run(self, steps: Steps[T]) -> T:
        if isinstance(self.client, AsyncClient):
            raise TypeError("A blocking run needs a Client, and not an AsyncClient.")
        if self.client:
            return self.client.run(steps)
        with Client() as client:
            return client.run(steps)

    async def _run_async(self, steps: Steps[T]) -> T:
        if isinstance(self.client, Client):
            return await asyncio.to_thread(self._run, steps)
        if self.client:
            return await self.client.run(steps)
        async with AsyncClient() as client:
            return await client.run(steps)


def _report(approval: Approval, failure: object | None) -> Steps[None]:
    # Of an exception only the type is sent, since its message may hold the tool's credentials.
    summary = type(failure).__name__ if isinstance(failure, BaseException) else str(failure or "")
    if approval and approval.decision:
        yield from report_if_possible(approval.decision.id, failure is None, summary)


def forbid_extra_arguments(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Makes the schema refuse unknown arguments, which the tool would silently ignore."""
    return {"additionalProperties": False, **schema} if "properties" in schema else dict(schema)
