"""Gets approval for the tool calls that LangChain's `HumanInTheLoopMiddleware` interrupts.

It handles both forms of interrupt: one for each call, or one for a batch of calls.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, Interrupt

from decide.client import Approval, AsyncClient, Cancelled, Client
from decide.client.approvals import ToolCall
from decide.client.for_models import refusal_message
from decide.client.steps import Duration
from decide.domain import json_values
from decide.integrations.asking import Asker, forbid_extra_arguments

Json = dict[str, Any]

_DECISIONS = ("approve", "edit", "reject", "respond")


def _tool_schemas(agent: Any) -> dict[str, Json]:
    """The schema of each of the agent's tools. A batched interrupt does not carry them."""
    node = agent.get_graph().nodes.get("tools")
    schemas = {}
    for name, tool in getattr(node and node.data, "tools_by_name", {}).items():
        schema = tool.tool_call_schema
        schemas[name] = (
            schema
            if isinstance(schema, dict)
            else forbid_extra_arguments(schema.model_json_schema())
        )
    return schemas


class _StoppedCall(NamedTuple):
    """A call that the middleware has stopped."""

    interrupt: Interrupt
    call: ToolCall
    allowed: Sequence[str]
    """The kinds of decision that the middleware takes for it."""
    id: str | None
    """The model's ID for it, by which its result is found."""


def _parse_interrupt(interrupt: Interrupt) -> list[tuple[Json, Sequence[str]]]:
    """Each call in an interrupt, with the decisions that it allows. Other interrupts have none."""
    value = interrupt.value if isinstance(interrupt.value, dict) else {}
    if value.get("type") == "tool_approval":
        schema = interrupt.response_schema if isinstance(interrupt.response_schema, dict) else {}
        # The response schema has a model for each allowed decision, such as "EditDecision".
        titles = [schema.get("title"), *schema.get("$defs", ())]
        return [(value, [each for each in _DECISIONS if f"{each.title()}Decision" in titles])]
    pairs = zip(value.get("action_requests", ()), value.get("review_configs", ()), strict=True)
    return [(request, config["allowed_decisions"]) for request, config in pairs]


def _find_stopped_calls(agent: Any, result: Any) -> list[_StoppedCall]:
    # With `version="v2"` the result is an object.
    interrupts = result.get("__interrupt__", ()) if isinstance(result, dict) else result.interrupts
    stopped = []
    schemas = _tool_schemas(agent) if interrupts else {}
    turns = (each for each in reversed(_messages(result)) if isinstance(each, AIMessage))
    unmatched = next((list(turn.tool_calls) for turn in turns), [])
    for interrupt in interrupts:
        for index, (request, allowed) in enumerate(_parse_interrupt(interrupt)):
            name = request["name"]
            args = request["args"]
            text = request.get("description", "")
            repeats_the_call = text.endswith(f"Args: {args}")  # As the default description does.
            call = ToolCall(
                name,
                args,
                schemas.get(name),
                editable="edit" in allowed,
                # An interrupt keeps its ID when a run is taken up again after a crash.
                key=f"{interrupt.id}-{index}",
                context="" if repeats_the_call else text,
            )
            made = next((e for e in unmatched if (e["name"], e["args"]) == (name, args)), None)
            if made:
                unmatched.remove(made)
            stopped.append(_StoppedCall(interrupt, call, allowed, made["id"] if made else None))
    return stopped


def _messages(result: Any) -> list[Any]:
    state = result if isinstance(result, dict) else result.value
    return list(state.get("messages", ())) if isinstance(state, dict) else []


def _outcomes(
    stopped: Sequence[_StoppedCall], approvals: list[Approval], result: Any
) -> Iterator[tuple[Approval, str | None]]:
    """Yields each approval whose call has a result, with a note if that is an error."""
    statuses = {e.tool_call_id: e.status for e in _messages(result) if isinstance(e, ToolMessage)}
    for each, approval in zip(stopped, approvals, strict=True):
        if approval and each.id in statuses:
            yield approval, "The tool reported an error." if statuses[each.id] == "error" else None


def _to_middleware_decision(stopped: _StoppedCall, approval: Approval) -> Json:
    call = stopped.call
    allowed = stopped.allowed
    if approval and "approve" in allowed and json_values.same(call.args, approval.args):
        return {"type": "approve"}
    if approval:
        return {"type": "edit", "edited_action": {"name": call.tool, "args": approval.args}}
    if "reject" in allowed:
        return {"type": "reject", "message": approval.reason}
    if "respond" in allowed:
        return {"type": "respond", "message": refusal_message(approval)}
    raise Cancelled(
        f"{refusal_message(approval)} The run stops, since {call.tool} allows no `reject`."
    )


def _build_resume_command(
    stopped: Sequence[_StoppedCall], approvals: list[Approval]
) -> Command[Any]:
    answers: dict[str, Json] = {}
    for each, approval in zip(stopped, approvals, strict=True):
        if "action_requests" in each.interrupt.value:
            batch = answers.setdefault(each.interrupt.id, {"decisions": []})
            batch["decisions"].append(_to_middleware_decision(each, approval))
        else:
            answers[each.interrupt.id] = _to_middleware_decision(each, approval)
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
) -> Any:
    """`agent.invoke`, with each call that the middleware stops put to a person.

    After a crash, pass None as the input: the same questions are picked up again. `request` has
    further fields of each question, and `options` go to the agent.
    """
    asker = Asker(client, timeout, request or {})
    result = agent.invoke(input, config, **options)
    while stopped := _find_stopped_calls(agent, result):
        approvals = asker.ask([each.call for each in stopped])
        result = agent.invoke(_build_resume_command(stopped, approvals), config, **options)
        for approval, failure in _outcomes(stopped, approvals, result):
            asker.report(approval, failure)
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
) -> Any:
    """`invoke`, as a coroutine."""
    asker = Asker(client, timeout, request or {})
    result = await agent.ainvoke(input, config, **options)
    while stopped := _find_stopped_calls(agent, result):
        approvals = await asker.ask_async([each.call for each in stopped])
        result = await agent.ainvoke(_build_resume_command(stopped, approvals), config, **options)
        for approval, failure in _outcomes(stopped, approvals, result):
            await asker.report_async(approval, failure)
    return result
