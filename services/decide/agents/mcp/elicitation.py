"""Offers a question in the MCP client's own prompt. Only an accepted choice is an answer."""

import asyncio
import contextlib
from typing import Any, Literal, NamedTuple

from mcp.server.mcpserver import Context, Elicit
from pydantic import BaseModel, Field, create_model

from decide.client import AsyncClient, DecideError, Decision
from decide.client.steps import about
from decide.domain.stored import digest
from decide.domain.text import printable

_ROUND_TRIPS_SINCE = "2026-07-28"
"""From this version of MCP, a server cannot call its client. To show a prompt it ends the call, and
the client repeats that call with the reply."""

_shown: dict[str, str] = {}
"""For each request whose prompt is showing, by the digest of its fields: the decision's ID."""


class Asked(NamedTuple):
    record: Decision
    offered: bool
    """Whether the client's prompt shows it too."""


async def asked_once(client: AsyncClient, ctx: Context, fields: dict[str, Any]) -> Asked:
    """Asks the question, unless this call is the client's repeat of one that already did."""
    request = digest(fields)
    if ctx.input_responses and request in _shown:
        return Asked(await client.get(_shown.pop(request)), offered=True)
    # A client's prompt holds the agent until someone at its keyboard deals with it.
    at_the_keyboard = _has_a_prompt(ctx) and not (await client.call("GET", "/v1/away"))["away"]
    record = await client.request(**fields)
    offered = at_the_keyboard and record.status == "pending" and record.reportable
    if offered and _by_round_trip(ctx):
        _shown[request] = record.id
    return Asked(record, offered)


def _by_round_trip(ctx: Context) -> bool:
    return (ctx.protocol_version or "") >= _ROUND_TRIPS_SINCE


def _has_a_prompt(ctx: Context) -> bool:
    able = ctx.client_capabilities and ctx.client_capabilities.elicitation
    return bool(able and (able.form is not None or able.url is None))


def _form(record: Decision) -> tuple[str, type[BaseModel]]:
    labels: Any = Literal.__getitem__(tuple(option["label"] for option in record.options))
    notes = [f"- {e['label']}: {e['description']}" for e in record.options if e["description"]]
    message = "\n".join(filter(None, [record.question, record.context, *notes]))
    form = create_model(
        "Answer",
        choice=(labels, Field(title="Your choice")),
        rationale=(str, Field("", title="Rationale (optional)")),
    )
    return printable(message), form


def for_the_client_to_show(ctx: Context, asked: Asked) -> Elicit[Any] | None:
    return Elicit(*_form(asked.record)) if asked.offered and _by_round_trip(ctx) else None


async def pass_on_answer(
    client: AsyncClient, ctx: Context, asked: Asked, prompted: Any, seconds: float
) -> None:
    record = asked.record
    if asked.offered and not _by_round_trip(ctx):
        prompted = await _until_settled(client, ctx, record, seconds)
    if form := getattr(prompted, "data", None):
        choice = [option["label"] for option in record.options].index(form.choice) + 1
        body = {"choice": choice, "rationale": form.rationale}
        with contextlib.suppress(DecideError):  # The caller reads the record for who won.
            await client.call("POST", about(record.id, "report"), body)


async def _until_settled(
    client: AsyncClient, ctx: Context, record: Decision, seconds: float
) -> Any:
    """Shows the prompt, and withdraws it if the question is answered elsewhere or time is up."""
    tasks: list[asyncio.Future[Any]] = [
        asyncio.ensure_future(ctx.elicit(*_form(record))),
        asyncio.ensure_future(client.wait(record.id, seconds)),
    ]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    return (await asyncio.gather(*tasks, return_exceptions=True))[0]
