"""Approvals for Pydantic AI, for the tools that have `requires_approval=True`."""

from typing import Any

from pydantic_ai import (
    DeferredToolRequests,
    DeferredToolResults,
    RunContext,
    ToolApproved,
    ToolDenied,
)
from pydantic_ai.capabilities import HandleDeferredToolCalls
from pydantic_ai.messages import ModelResponse, ToolCallPart

from decide.client import AsyncClient, Client
from decide.client.approvals import ToolCall
from decide.client.steps import Duration
from decide.domain.stored import digest
from decide.integrations.asking import Asker, edit_note, refusal


def _call(context: RunContext[Any], part: ToolCallPart) -> ToolCall:
    definition = context.tools.get(part.tool_name)
    args = part.args_as_dict()
    schema = definition.parameters_json_schema if definition else None
    # A call's ID may repeat between runs. The time of its response is kept in a saved history.
    responses = [each for each in context.messages if isinstance(each, ModelResponse)]
    key = digest(responses[-1].timestamp.isoformat(), len(responses), part.tool_call_id, args)
    return ToolCall(part.tool_name, args, schema, key=key)


def approvals(
    *, client: Client | AsyncClient | None = None, timeout: Duration | None = None, **more: Any
) -> HandleDeferredToolCalls[Any]:
    """A capability that puts each such call to a person: `Agent(..., capabilities=[approvals()])`.

    `more` is as for `Client.request`, such as `assignees`.
    """
    asker = Asker(client, timeout, more)

    async def handle(
        context: RunContext[Any], requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        calls = {each.tool_call_id: _call(context, each) for each in requests.approvals}
        if not calls:
            return None
        answers = await asker.ask_async(list(calls.values()))
        results: dict[str, ToolApproved | ToolDenied] = {}
        for (name, call), approval in zip(calls.items(), answers, strict=True):
            if not approval:
                results[name] = ToolDenied(refusal(approval))
            elif note := edit_note(call, approval):
                results[name] = ToolApproved(override_args=approval.args)
                context.enqueue(note)
            else:
                results[name] = ToolApproved()
        return requests.build_results(approvals=results)

    return HandleDeferredToolCalls(handler=handle)
