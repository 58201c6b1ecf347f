"""The MCP server that `decide mcp` runs. The tools' docstrings are sent to the calling model."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Any

from mcp.server.mcpserver import Context, Elicit, ElicitationResult, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

from decide.agents.mcp import elicitation
from decide.agents.mcp.elicitation import Asked
from decide.client import (
    AsyncClient,
    Cancelled,
    DecideError,
    Decision,
    NoAnswer,
    installation,
    place,
)
from decide.client.approvals import why_it_may_not_run
from decide.client.identity import Identity
from decide.client.operations import attached_record, stop_waiting, unanswered_comments
from decide.domain.model.kinds import Kind, Status, Urgency
from decide.domain.model.options import split
from decide.domain.text import folded

LONGEST_WAIT = 45.0
"""Seconds that a tool waits at most, since some clients give up on a call after a minute."""

_RESULT_FIELDS = (
    *("id", "status", "question", "answer", "approved", "chosen_index", "rationale"),
    *("resolved_by", "authority", "kind", "never_auto", "blocks", "deadline", "cancel_reason"),
    *("args", "value"),
)
_RUN_IT = "Make the call with exactly these args. The person may have edited yours."
_READ_ONLY = ToolAnnotations(read_only_hint=True, open_world_hint=False)
# Without `open_world_hint=False`, Codex would ask a person to approve each call to the tool.
_NON_DESTRUCTIVE = ToolAnnotations(destructive_hint=False, open_world_hint=False)

server = MCPServer(
    "decide",
    version=installation.version(),
    log_level="WARNING",
    instructions=(
        "Puts questions to a person, wherever they are, and keeps the answers. Ask when a choice "
        "is theirs to make or is hard to undo. No tool answers a question; silence is not a yes."
    ),
)


class Option(BaseModel):
    label: str = Field(description="A few words that stand alone, such as 'JWT tokens'.")
    description: str = Field("", description="What follows from it, good and bad.")
    recommended: bool = False


class Action(BaseModel):
    tool: str
    args: dict[str, Any]
    args_schema: dict[str, Any] | None = Field(None, alias="schema")
    editable: bool = True


Seconds = Annotated[float, Field(ge=0, description="Seconds to wait, capped at 45.")]


@cache
def _client() -> AsyncClient:
    return AsyncClient(identity=Identity(runtime="mcp", always_agent=True))


@contextmanager
def _as_tool_errors() -> Iterator[None]:
    try:
        yield
    except DecideError as error:
        raise ToolError(str(error)) from None


def _to_tool_result(record: Decision) -> dict[str, Any]:
    shown = {name: record[name] for name in _RESULT_FIELDS}
    if comments := unanswered_comments(record):
        shown["comments"] = comments
    if comments and record.status == "pending":
        shown["next"] = "Reply with comment_on_decision, then call await_decision again."
    elif record.status == "pending":
        shown["next"] = "Not answered. Go on with other work, or call await_decision with this id."
    elif record.stop:
        shown["next"] = "Not approved, and the person wants you to stop. End your turn now."
    elif record.approved is False:
        shown["next"] = "Not approved. Do not go ahead, and do not ask again in other words."
    elif record.action:
        why_not = why_it_may_not_run(record)
        shown["next"] = f"Do not run it. {why_not}" if why_not else _RUN_IT
    return shown


async def _wait_for_record(decision_id: str, seconds: float) -> Decision:
    try:
        return await _client().wait(decision_id, min(seconds, LONGEST_WAIT), stop_waiting)
    except (NoAnswer, Cancelled) as error:
        return attached_record(error)


# The MCP SDK runs these two resolvers before `request_decision`, and fills their parameters from
# the tool's arguments by name. The first asks the question, and the second prompts the client.
async def _asked(
    ctx: Context,
    question: str | None,
    options: list[Option | str],
    action: Action | None,
    input: dict[str, Any] | None,
    context: str,
    attachments: list[str],
    recommend: int | None,
    kind: Kind | None,
    low_risk: bool,
    blockers: list[str],
    approve: list[int],
    urgency: Urgency,
    deadline: str | None,
    topic: str | None,
    key: str | None,
) -> Asked:
    fields = {name: value for name, value in locals().items() if name != "ctx"}
    fields["options"] = [each if isinstance(each, str) else dict(each) for each in options]
    fields["action"] = action and action.model_dump(by_alias=True)
    fields["session"] = (ctx.request_context.meta or {}).get("threadId")  # Codex sends it.
    with _as_tool_errors():
        return await elicitation.ask_once(_client(), ctx, fields)


def _prompted(ctx: Context, asked: Annotated[Asked, Resolve(_asked)]) -> Elicit[Any] | None:
    return elicitation.round_trip_prompt(ctx, asked)


@server.tool(annotations=_NON_DESTRUCTIVE)
async def request_decision(
    ctx: Context,
    asked: Annotated[Asked, Resolve(_asked)],
    prompted: Annotated[ElicitationResult[Any], Resolve(_prompted)],
    question: Annotated[
        str | None, Field(description="One question that can be read on a phone.")
    ] = None,
    options: list[Option | str] = [],  # noqa: B006
    action: Annotated[Action | None, Field(description="A tool call to have approved.")] = None,
    input: Annotated[
        dict[str, Any] | None, Field(description="The JSON Schema of a value to ask for.")
    ] = None,
    context: Annotated[str, Field(description="Markdown. They have not seen your work.")] = "",
    attachments: Annotated[list[str], Field(description="IDs from attach_file.")] = [],  # noqa: B006
    recommend: Annotated[int | None, Field(description="Your choice, counted from 1.")] = None,
    kind: Kind | None = None,
    low_risk: Annotated[bool, Field(description="See above. If in doubt, false.")] = False,
    blockers: Annotated[list[str], Field(description="IDs of work that must wait.")] = [],  # noqa: B006
    approve: Annotated[list[int], Field(description="Options that let that work go on.")] = [],  # noqa: B006
    urgency: Urgency = "medium",
    deadline: Annotated[
        str | None,
        Field(description="Like 2h. Then a low_risk `recommend` wins, or a call is rejected."),
    ] = None,
    topic: Annotated[str | None, Field(description="Like db-engine; shares one answer.")] = None,
    key: Annotated[str | None, Field(description="Repeat it to get the same decision.")] = None,
    wait_seconds: Seconds = 0,
) -> dict[str, Any]:
    """Ask a person to choose. Returns the decision's id, and its answer if there is one yet.

    Ask when the choice is theirs (scope, cost, taste, policy) or is hard to undo. Do not ask what
    you can find out, or what list_decisions shows is settled.

    Give 2 to 5 distinct options, each with its consequence, and recommend one. They can also answer
    in their own words, so add no "other".

    To have a tool call approved, give action, and no options. They may edit it, so make the call
    with the args in the result. To ask for a value, such as a version, give input and no options.

    Set kind to "destructive" for anything that deletes, overwrites, force-pushes, spends or cannot
    be undone. Quote the exact command in context, include an option that declines, and with
    blockers name the approving options in approve. Only a signed-in person can answer it. Use
    "confirmation" for a go-ahead on a plan. Otherwise leave kind out.

    Set low_risk only if you would be content for nobody to read the question: every option is cheap
    to undo, and none deletes, spends, sends, publishes or grants anything. Only then may a deadline
    or an earlier answer on the topic settle it. Being in a hurry does not make it low-risk. The
    kinds "configuration" and "informational" make the same claim.

    While status is "pending", do not act on any option. If approved is false, do not go ahead.
    """
    give_up = time.monotonic() + min(wait_seconds, LONGEST_WAIT)
    with _as_tool_errors():
        await elicitation.pass_on_answer(_client(), ctx, asked, prompted, LONGEST_WAIT)
        return _to_tool_result(await _wait_for_record(asked.record.id, give_up - time.monotonic()))


# It reads any file, so it is a tool of its own, which the runtime asks its person to allow.
@server.tool(annotations=ToolAnnotations(destructive_hint=False, open_world_hint=True))
async def attach_file(path: str) -> dict[str, Any]:
    """Upload a screenshot, log or other file of up to 10 MB. Then pass its id to request_decision
    in attachments, and the person sees it with your question."""
    with _as_tool_errors():
        [upload] = await _client().upload([path])
    return dict(upload)


@server.tool(annotations=_READ_ONLY)
async def await_decision(id: str, timeout: Seconds = LONGEST_WAIT) -> dict[str, Any]:
    """Wait for the answer to a decision. People take minutes or hours: on "pending", call again or
    do other work. Read the rationale too. Neither "cancelled" nor approved: false is a yes."""
    with _as_tool_errors():
        return _to_tool_result(await _wait_for_record(id, timeout))


@server.tool(annotations=_NON_DESTRUCTIVE)
async def comment_on_decision(id: str, text: str) -> dict[str, Any]:
    """Reply to a person's comment on your question, or add something that you have since learnt."""
    with _as_tool_errors():
        return _to_tool_result(await _client().comment(id, text))


@server.tool(annotations=_READ_ONLY)
async def list_decisions(
    status: Status | None = None,
    search: Annotated[str | None, Field(description="Words to find, in any status.")] = None,
    project: str | None = None,
    limit: Annotated[int, Field(ge=1, le=100)] = 20,
) -> dict[str, Any]:
    """List pending decisions, or others by status or search. Look here before you ask."""
    with _as_tool_errors():
        # A routine approval is left out unless it is still pending, or is searched for.
        routine = bool(search) or status in (None, "pending")
        rows = await _client().list(
            status=status, search=search, project=project, routine=routine, limit=limit
        )
    return {"decisions": [_to_tool_result(each) for each in rows], "more": rows.more}


@server.tool(annotations=_NON_DESTRUCTIVE)
async def record_decision(
    question: Annotated[str, Field(description="What had to be decided.")],
    answer: Annotated[str, Field(description="What was chosen.")],
    rationale: str = "",
    options: Annotated[list[str] | None, Field(description="What else was considered.")] = None,
) -> dict[str, Any]:
    """Put on record a lasting choice that you made, or that the user made in this conversation.
    It is stored as your report: it notifies nobody, answers no question and releases no work."""
    others = [each for each in options or [] if folded(split(each)[0]) != folded(answer)]
    asked = {"question": question, "options": others, "kind": "configuration", **place.here()}
    outcome = {"question": asked, "reply": {"answer": answer, "rationale": rationale}}
    with _as_tool_errors():
        return _to_tool_result(
            Decision.from_json(await _client().call("POST", "/v1/reports", outcome))
        )
