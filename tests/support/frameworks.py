"""Each framework's real agent, with its fake model, calling `refund` in one turn.

A run returns the arguments with which the tool ran, and all that the model read afterwards.
"""

import asyncio

from support.refunds import REFUND


def _tool(ran):
    def refund(order: str, amount: int) -> dict:
        """Pays money back."""
        if order == "missing":
            raise LookupError("The key sk-secret has no such order.")
        ran.append({"order": order, "amount": amount})
        return {"refunded": True}

    return refund


def openai_agents(client, calls=(REFUND,), by_interruption=False, **more):
    from agents.testing import ScriptedModel, assistant_message, function_call

    from agents import Agent, Runner, function_tool, set_tracing_disabled
    from decide.integrations.openai_agents import run, with_approval

    set_tracing_disabled(True)
    ran = []
    turn = [function_call("refund", args, call_id=f"call_{n}") for n, args in enumerate(calls)]
    model = ScriptedModel([turn, [assistant_message("Done")]])
    tool = function_tool(_tool(ran), needs_approval=True)
    if by_interruption:
        running = run(
            Agent("Shop", model=model, tools=[tool]), "Go", client=client, context={}, **more
        )
    else:
        tools = [with_approval(tool, client=client, **more)]
        running = Runner.run(Agent("Shop", model=model, tools=tools), "Go")
    assert asyncio.run(running).final_output == "Done"
    return ran, str(model.calls[-1].input)


def pydantic_ai(client, calls=(REFUND,), **more):
    from pydantic_ai import Agent, Tool
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from decide.integrations.pydantic_ai import approvals

    ran, read = [], []

    def model(messages, _info):
        read.append(str(messages[2:]))
        turn = [ToolCallPart("refund", args, f"call_{n}") for n, args in enumerate(calls)]
        return ModelResponse(turn if len(messages) == 1 else [TextPart("Done")])

    tools = [Tool(_tool(ran), requires_approval=True)]
    agent = Agent(
        FunctionModel(model), tools=tools, capabilities=[approvals(client=client, **more)]
    )
    assert asyncio.run(agent.run("Go")).output == "Done"
    return ran, read[-1]


def langchain_agent(ran, calls, mode="batched", allowed=True):
    from langchain.agents import create_agent
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langgraph.checkpoint.memory import InMemorySaver

    class Model(GenericFakeChatModel):
        def bind_tools(self, *_args, **_options):
            return self

    turn = [{"name": "refund", "args": args, "id": f"call_{n}"} for n, args in enumerate(calls)]
    return create_agent(
        Model(messages=iter([AIMessage("", tool_calls=turn), "Done"])),
        [_tool(ran)],
        middleware=[HumanInTheLoopMiddleware({"refund": allowed}, interrupt_mode=mode)],
        checkpointer=InMemorySaver(),
    )


THREAD = {"configurable": {"thread_id": "1"}}


def langchain(client, calls=(REFUND,), mode="batched", allowed=True, **more):
    from decide.integrations.langchain import ainvoke, invoke

    agent = langchain_agent(ran := [], calls, mode, allowed)
    if mode == "batched":
        result = invoke(agent, {"messages": ["Go"]}, THREAD, client=client, **more)
    else:
        result = asyncio.run(ainvoke(agent, {"messages": ["Go"]}, THREAD, client=client, **more))
    assert result["messages"][-1].content == "Done"
    return ran, str([each.content for each in result["messages"][2:]])
