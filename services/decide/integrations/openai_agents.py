"""Gets approval for tool calls in the OpenAI Agents SDK.

The SDK's built-in approvals are yes or no, with no edits. So `with_approval` wraps a function tool
and asks from inside it, where the arguments can be changed. `run` answers the built-in approvals,
for other tools.
"""

import copy
import json
from collections.abc import Mapping
from typing import Any

from agents.tool import (
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from agents import Agent, FunctionTool, Runner, RunResult, ToolApprovalItem
from decide.client import Approval, AsyncClient, Client
from decide.client.approvals import ToolCall
from decide.client.for_models import edit_note, refusal_message
from decide.client.steps import Duration
from decide.domain import json_values
from decide.domain.errors import BadValue
from decide.domain.stored import digest
from decide.integrations.asking import Asker, forbid_extra_arguments


def _parse_arguments(arguments: str | None) -> dict[str, Any]:
    args = json_values.parse(arguments or "{}", "args")
    if not isinstance(args, dict):
        raise BadValue("args is not a JSON object.")
    return args


def _prepend_note(result: Any, note: str) -> Any:
    parts = result if isinstance(result, list) else [result]
    kinds = (ToolOutputText, ToolOutputImage, ToolOutputFileContent)
    if parts and all(isinstance(each, kinds) for each in parts):
        return [ToolOutputText(text=note), *parts]
    return f"{note}\n\n{result}"


def _noting_errors(
    tool: FunctionTool, context: ToolContext[Any], errors: list[Exception]
) -> FunctionTool:
    """A copy of the tool that adds to `errors` each exception that the SDK turns into a result."""
    describe = resolve_function_tool_failure_error_function(tool, context)
    if describe is None:
        return tool

    def note(run_context: Any, error: Exception) -> Any:
        errors.append(error)
        return describe(run_context, error)

    return set_function_tool_failure_error_function(copy.copy(tool), note)


def with_approval(
    tool: FunctionTool,
    *,
    client: Client | AsyncClient | None = None,
    timeout: Duration | None = None,
    **more: Any,
) -> FunctionTool:
    """A copy of the tool that runs only once a person has approved, and with their arguments.

    `more` is as for `Client.request`, such as `assignees`.
    """
    asker = Asker(client, timeout, more)

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        try:
            call = ToolCall(
                tool.name,
                _parse_arguments(arguments),
                forbid_extra_arguments(tool.params_json_schema),
            )
        except BadValue as error:
            return refusal_message(Approval(False, None, str(error), None))
        [approval] = await asker.ask_async([call])
        if not approval:
            return refusal_message(approval)
        context.tool_arguments = json.dumps(approval.args)
        errors: list[Exception] = []
        try:
            result = await _noting_errors(tool, context, errors).on_invoke_tool(
                context, context.tool_arguments
            )
        except Exception as error:
            await asker.report_async(approval, error)
            raise
        await asker.report_async(approval, next(iter(errors), None))
        note = edit_note(call, approval)
        # A tool with an output schema must return nothing else.
        return _prepend_note(result, note) if note and not tool.output_json_schema else result

    gated = copy.copy(tool)
    gated.on_invoke_tool = invoke
    gated.needs_approval = False
    return gated


def _to_tool_call(item: ToolApprovalItem, key: str | None) -> ToolCall:
    try:
        args = _parse_arguments(item.arguments) if item.arguments is not None else _raw_fields(item)
    except BadValue:
        args = {"input": item.arguments}
    name = item.qualified_name or item.name or "tool"
    tools = [e for e in item.agent.tools if isinstance(e, FunctionTool) and e.name == name]
    schema = forbid_extra_arguments(tools[0].params_json_schema) if len(tools) == 1 else None
    key = key and digest(key, item.call_id, name, args)
    return ToolCall(name, args, schema, editable=False, key=key)


def _raw_fields(item: ToolApprovalItem) -> dict[str, Any]:
    """The fields of a shell or patch call, which has no `arguments`, without its IDs and status."""
    raw = item.raw_item
    fields = dict(raw) if isinstance(raw, dict) else raw.model_dump(mode="json", exclude_none=True)
    return {name: each for name, each in fields.items() if name not in ("id", "call_id", "status")}


async def run(
    agent: Agent[Any],
    input: Any,
    *,
    client: Client | AsyncClient | None = None,
    timeout: Duration | None = None,
    key: str | None = None,
    request: Mapping[str, Any] | None = None,
    **options: Any,
) -> RunResult:
    """`Runner.run`, with each call that `needs_approval` put to a person, who cannot edit it.

    With a `key` that names this job, a run that is resumed after a crash finds its questions again.
    `request` has further fields of each question, and `options` go to the runner.
    """
    asker = Asker(client, timeout, request or {})
    result = await Runner.run(agent, input, **options)
    while items := result.interruptions:
        # Some models give the calls of every turn the same IDs.
        turn = key and f"{key} {len(result.raw_responses)}"
        approvals = await asker.ask_async([_to_tool_call(each, turn) for each in items])
        state = result.to_state()
        for item, approval in zip(items, approvals, strict=True):
            if approval:
                state.approve(item)
            else:
                state.reject(item, rejection_message=refusal_message(approval))
        options.pop("context", None)  # The state carries it, together with the approvals.
        result = await Runner.run(agent, state, **options)
    return result
