"""An action is a tool call that awaits approval."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, Field

from decide.domain import json_values, limits
from decide.domain.errors import BadInput, BadSchema, BadValue
from decide.domain.fields import Data
from decide.domain.text import shorten
from decide.domain.tool_calls import agent_tools

OPTIONS = ("Approve", "Reject")


class Action(BaseModel, frozen=True, extra="forbid", serialize_by_alias=True, str_min_length=0):
    tool: str
    args: Data[dict[str, Any]] = Field(default_factory=dict)
    # pydantic's models have a method called `schema`, so that name is an alias.
    args_schema: Data[Annotated[dict[str, Any] | None, Field(alias="schema")]] = None
    editable: bool = True
    """False if the asker could not run the call with other arguments."""
    description: str = ""
    """What the tool's maker says that it does. It is shown as a claim, and decides nothing."""
    read_only: bool | None = None
    """Whether its maker says that it changes nothing. That only shapes the rule that is offered."""

    def must_fit(self) -> None:
        """Refuses an oversized action. Not a validator, as redaction can lengthen a stored one."""
        if not self.tool.strip() or "\n" in self.tool:
            raise BadInput("action.tool: give the tool's name, on one line.")
        limits.at_most(limits.NAME_CHARS, len(self.tool), "The tool's name", "characters")
        limits.at_most(
            limits.QUESTION_CHARS, len(self.description), "Its description", "characters"
        )
        json_values.must_fit(self.args, "args", limits.ARGS_BYTES)
        try:
            json_values.must_fit(self.args_schema, "schema", limits.SCHEMA_BYTES)
        except BadValue as error:
            raise BadSchema(str(error)) from None

    def passages(self) -> list[str]:
        """The call as text to search: the tool's name, then `name: value` for each argument.

        A list such as `["rm", "-rf"]` is joined into one command.
        """
        texts = [self.tool]
        for path, leaf in json_values.leaves(self.args):
            words = map(json_values.as_text, leaf if isinstance(leaf, list) else [leaf])
            texts.append(f"{path[-1] if path else ''}: {' '.join(words)}")
        return texts

    def as_requests(self) -> list[str]:
        """The call as questions for the danger patterns: `db__deleteUser` is "delete User?"."""
        name = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", self.tool.rpartition("__")[2])
        commands = [each for each in self.passages() if each.startswith(("command: ", "cmd: "))]
        return [f"{name}?", *(f"run {each}" for each in commands)]


def question_for(tool: object, args: object) -> str:
    """The question of an action whose asker wrote none."""
    known = agent_tools.question(str(tool), args) if isinstance(args, dict) else None
    return known or f"Approve a call to {shorten(str(tool), limits.NAME_CHARS)}?"
