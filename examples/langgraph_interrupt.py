"""Hands each LangGraph interrupt to a person, and resumes the graph with the answer."""

import uuid
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from decide.client import Client


class State(TypedDict, total=False):
    database: str


def choose_database(_state: State) -> State:
    asked = {"question": "Which database?", "options": ["SQLite", "PostgreSQL"]}
    return {"database": interrupt(asked)}


builder = StateGraph(State).add_node(choose_database).add_edge(START, "choose_database")
graph = builder.compile(checkpointer=InMemorySaver())
config = {"configurable": {"thread_id": uuid.uuid4().hex}}

with Client() as client:
    state = graph.invoke({}, config)
    while interrupts := state.get("__interrupt__"):
        # With the interrupt's ID as the key, a run that restarts finds its own decision again.
        asked = {each.id: client.request(**each.value, key=each.id) for each in interrupts}
        answers = {name: client.wait(decision.id).answer for name, decision in asked.items()}
        state = graph.invoke(Command(resume=answers), config)

print(state["database"])
