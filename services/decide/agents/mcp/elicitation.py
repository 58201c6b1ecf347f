"""Shows a question in the MCP client's own prompt (an elicitation), and reports the choice.

A tool calls `ask_once`, then `round_trip_prompt`, and then `pass_on_answer`.
Declining or dismissing the prompt leaves the question pending.
"""

import asyncio
import contextlib
from typing import Any, Literal, NamedTuple

from mcp.server.mcpserver import Context, Elicit
from pydantic import BaseModel, Field, create_model

from decide.client import AsyncClient, DecideError, Decision
from decide.client.steps import decision_path
from decide.domain.stored import digest
from decide.domain.text import printable

_ROUND_TRIPS_SINCE = "2026-07-28"
"""From this version of MCP, a server cannot call its client. To show a prompt it ends the call, and
the client repeats that call with the reply."""

_open_prompts: dict[str, str] = {}
"""For each request whose prompt is showing, by the digest of its fields: the decision's ID."""


class Asked(NamedTuple):
    record: Decision
    offered: bool
    """Whether the client's prompt shows it too."""


async def ask_once(client: AsyncClient, ctx: Context, fields: dict[str, Any]) -> Asked:
    """Asks the question, unless this call is the client's repeat of one that already did."""
    request = digest(fields)
    if ctx.input_responses and request in _open_prompts:
        return Asked(await client.get(_open_prompts.pop(request)), offered=True)
    # A prompt blocks the agent until it is answered, so show none while the person is away.
    at_the_keyboard = _supports_forms(ctx) and not (await client.call("GET", "/v1/away"))["away"]
    record = await client.request(**fields)
    offered = at_the_keyboard and record.status == "pending" and record.reportable
    if offered and _uses_round_trips(ctx):
        _open_prompts[request] = record.id
    return Asked(record, offered)


def _uses_round_trips(ctx: Context) -> bool:
    return (ctx.protocol_version or "") >= _ROUND_TRIPS_SINCE


def _supports_forms(ctx: Context) -> bool:
    capability = ctx.client_capabilities and ctx.client_capabilities.elicitation
    # A client that names neither mode, `form` or `url`, supports forms.
    return bool(capability and (capability.form is not None or capability.url is None))


def _build_form(record: Decision) -> tuple[str, type[BaseModel]]:
    labels: Any = Literal.__getitem__(tuple(option["label"] for option in record.options))
    notes = [f"- {e['label']}: {e['description']}" for e in record.options if e["description"]]
    message = "\n".join(filter(None, [record.question, record.context, *notes]))
    form = create_model(
        "Answer",
        choice=(labels, Field(title="Your choice")),
        rationale=(str, Field("", title="Rationale (optional)")),
    )
    return printable(message), form


def round_trip_prompt(ctx: Context, asked: Asked) -> Elicit[Any] | None:
    return Elicit(*_build_form(asked.record)) if asked.offered and _uses_round_trips(ctx) else None


async def pass_on_answer(
    client: AsyncClient, ctx: Context, asked: Asked, prompted: Any, seconds: float
) -> None:
    """Reports the prompt's answer to the service. For an older client, first shows the prompt."""
    record = asked.record
    if asked.offered and not _uses_round_trips(ctx):
        prompted = await _prompt_until_settled(client, ctx, record, seconds)
    if form := getattr(prompted, "data", None):
        choice = [option["label"] for option in record.options].index(form.choice) + 1
        body = {"choice": choice, "rationale": form.rationale}
        with contextlib.suppress(DecideError):  # Another answer may have come first.
            await client.call("POST", decision_path(record.id, "report"), body)


async def _prompt_until_settled(
    client: AsyncClient, ctx: Context, record: Decision, seconds: float
) -> Any:
    """Shows the prompt, and withdraws it if the question is answered elsewhere or time is up."""
    tasks: list[asyncio.Future[Any]] = [
        asyncio.ensure_future(ctx.elicit(*_build_form(record))),
        asyncio.ensure_future(client.wait(record.id, seconds)),
    ]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    return (await asyncio.gather(*tasks, return_exceptions=True))[0]
