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

from decide.client import Approval, AsyncClient, Client
from decide.client.approvals import ToolCall
from decide.client.for_models import edit_note, refusal_message
from decide.client.steps import Duration
from decide.domain.stored import digest
from decide.integrations.asking import Asker


def _to_tool_call(context: RunContext[Any], part: ToolCallPart) -> ToolCall:
    definition = context.tools.get(part.tool_name)
    args = part.args_as_dict()
    schema = definition.parameters_json_schema if definition else None
    # The idempotency key must survive a resume, but differ between runs. A call's ID may repeat
    # between runs, so the key includes the response's timestamp, which a saved history keeps.
    responses = [each for each in context.messages if isinstance(each, ModelResponse)]
    key = digest(responses[-1].timestamp.isoformat(), len(responses), part.tool_call_id, args)
    return ToolCall(part.tool_name, args, schema, key=key)


def approvals(
    *, client: Client | AsyncClient | None = None, timeout: Duration | None = None, **more: Any
) -> HandleDeferredToolCalls[Any]:
    """A capability that asks a person about each call: `Agent(..., capabilities=[approvals()])`.

    `more` is as for `Client.request`, such as `assignees`.
    """
    asker = Asker(client, timeout, more)
    about_to_run: dict[tuple[str | None, str], Approval] = {}
    """By the IDs of the run and of the call."""

    async def handle(
        context: RunContext[Any], requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        calls = {each.tool_call_id: _to_tool_call(context, each) for each in requests.approvals}
        if not calls:
            return None
        answers = await asker.ask_async(list(calls.values()))
        results: dict[str, ToolApproved | ToolDenied] = {}
        for (call_id, call), approval in zip(calls.items(), answers, strict=True):
            if not approval:
                results[call_id] = ToolDenied(refusal_message(approval))
                continue
            about_to_run[context.run_id, call_id] = approval
            if note := edit_note(call, approval):
                results[call_id] = ToolApproved(override_args=approval.args)
                context.enqueue(note)
            else:
                results[call_id] = ToolApproved()
        return requests.build_results(approvals=results)

    class Approvals(HandleDeferredToolCalls[Any]):
        async def wrap_tool_execute(
            self, ctx: RunContext[Any], *, call: ToolCallPart, args: Any, handler: Any, **_: Any
        ) -> Any:
            approval = about_to_run.pop((ctx.run_id, call.tool_call_id), None)
            if approval is None:
                return await handler(args)
            try:
                result = await handler(args)
            except Exception as error:
                await asker.report_async(approval, error)
                raise
            await asker.report_async(approval, None)
            return result

    return Approvals(handler=handle)
