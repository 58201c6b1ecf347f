"""Approvals for a LangChain agent that has `HumanInTheLoopMiddleware`, in either interrupt mode."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, Interrupt

from decide.client import Approval, AsyncClient, Client
from decide.client.approvals import ToolCall
from decide.client.steps import Duration
from decide.domain import json_values
from decide.integrations.asking import Asker

Json = dict[str, Any]


def _schemas(agent: Any) -> dict[str, Json]:
    """The schema of each of the agent's tools. A batched interrupt does not carry them."""
    node = agent.get_graph().nodes.get("tools")
    found = {}
    for name, tool in getattr(node and node.data, "tools_by_name", {}).items():
        schema = tool.tool_call_schema
        found[name] = schema if isinstance(schema, dict) else schema.model_json_schema()
    return found


def _requests(interrupt: Interrupt) -> list[tuple[Json, bool]]:
    """Each call in an interrupt, and whether it may be edited. Other interrupts have none."""
    value = interrupt.value if isinstance(interrupt.value, dict) else {}
    if value.get("type") == "tool_approval":
        shown = interrupt.response_schema
        return [(value, isinstance(shown, dict) and "EditedAction" in shown.get("$defs", {}))]
    pairs = zip(value.get("action_requests", ()), value.get("review_configs", ()), strict=True)
    return [(request, "edit" in config["allowed_decisions"]) for request, config in pairs]


def _calls(agent: Any, result: Json) -> list[tuple[Interrupt, ToolCall]]:
    found = []
    for interrupt in result.get("__interrupt__", ()):
        for place, (request, editable) in enumerate(_requests(interrupt)):
            name, args, text = request["name"], request["args"], request.get("description", "")
            context = (
                "" if text.endswith(f"Args: {args}") else text
            )  # The default repeats the call.
            # An interrupt keeps its ID when a run is taken up again after a crash.
            key = f"{interrupt.id}-{place}"
            call = ToolCall(name, args, _schemas(agent).get(name), editable, key, context)
            found.append((interrupt, call))
    return found


def _decision(call: ToolCall, approval: Approval) -> Json:
    if not approval:
        return {"type": "reject", "message": approval.reason}
    if json_values.same(call.args, approval.args):
        return {"type": "approve"}
    return {"type": "edit", "edited_action": {"name": call.tool, "args": approval.args}}


def _resume(calls: Sequence[tuple[Interrupt, ToolCall]], approvals: list[Approval]) -> Command[Any]:
    answers: dict[str, Json] = {}
    for (interrupt, call), approval in zip(calls, approvals, strict=True):
        if "action_requests" in interrupt.value:
            batch = answers.setdefault(interrupt.id, {"decisions": []})
            batch["decisions"].append(_decision(call, approval))
        else:
            answers[interrupt.id] = _decision(call, approval)
    return Command(resume=answers)


def invoke(
    agent: Any,
    input: Any,
    config: RunnableConfig,
    *,
    client: Client | None = None,
    timeout: Duration | None = None,
    request: Mapping[str, Any] | None = None,
    **options: Any,
) -> Json:
    """`agent.invoke`, with each call that the middleware stops put to a person.

    After a crash, pass None as the input: the same questions are picked up again. `request` has
    further fields of each question, and `options` go to the agent.
    """
    asker = Asker(client, timeout, request or {})
    result: Json = agent.invoke(input, config, **options)
    while calls := _calls(agent, result):
        approvals = asker.ask([call for _, call in calls])
        result = agent.invoke(_resume(calls, approvals), config, **options)
    return result


async def ainvoke(
    agent: Any,
    input: Any,
    config: RunnableConfig,
    *,
    client: Client | AsyncClient | None = None,
    timeout: Duration | None = None,
    request: Mapping[str, Any] | None = None,
    **options: Any,
) -> Json:
    """`invoke`, as a coroutine."""
    asker = Asker(client, timeout, request or {})
    result: Json = await agent.ainvoke(input, config, **options)
    while calls := _calls(agent, result):
        approvals = await asker.ask_async([call for _, call in calls])
        result = await agent.ainvoke(_resume(calls, approvals), config, **options)
    return result
