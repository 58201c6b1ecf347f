"""Shared by the agent-framework adapters: asks for approvals, and words the results for a model."""

import asyncio
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from decide.client import Approval, AsyncClient, Client, operations
from decide.client.approvals import ToolCall, approve_all
from decide.client.steps import Duration
from decide.domain import json_values
from decide.domain.validation import unknown

_SET_FOR_EACH_CALL = {"action", "input", "key", "queue_timeout"}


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
        steps = approve_all(calls, self.timeout, self.more)
        if isinstance(self.client, AsyncClient):
            raise TypeError("A blocking run needs a Client, and not an AsyncClient.")
        if self.client:
            return self.client.run(steps)
        with Client() as client:
            return client.run(steps)

    async def ask_async(self, calls: Sequence[ToolCall]) -> list[Approval]:
        if isinstance(self.client, Client):
            return await asyncio.to_thread(self.ask, calls)
        steps = approve_all(calls, self.timeout, self.more)
        if self.client:
            return await self.client.run(steps)
        async with AsyncClient() as client:
            return await client.run(steps)


def forbid_extra_arguments(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Makes the schema refuse unknown arguments, which the tool would silently ignore."""
    return {"additionalProperties": False, **schema} if "properties" in schema else dict(schema)


def refusal_message(approval: Approval) -> str:
    """What the model reads in place of the result of a call that was not approved."""
    return f"This call was not approved, and was not run. Reason: {approval.reason}"


def edit_note(call: ToolCall, approval: Approval) -> str | None:
    """What the model has to know if its call ran with other arguments than it gave."""
    if not approval or json_values.same(call.args, approval.args):
        return None
    why = f" They said: {approval.reason}" if approval.reason else ""
    ran_with = json_values.written(approval.args)
    return f"A person edited your call to {call.tool}, and approved it with {ran_with}.{why}"
