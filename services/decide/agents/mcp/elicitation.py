"""Offers a question in the MCP client's own prompt. Only an accepted choice is an answer."""

import asyncio
import contextlib
from typing import Any, Literal

from mcp.server.mcpserver import Context, Elicit
from pydantic import BaseModel, Field, create_model

from decide.client import AsyncClient, DecideError, Decision
from decide.client.steps import about
from decide.domain.model.stored import digest
from decide.domain.text import printable

_ROUND_TRIPS_SINCE = "2026-07-28"
"""From this version of MCP, a server cannot call its client. To show a prompt it ends the call, and
the client repeats that call with the reply."""

_shown: dict[str, str] = {}
"""For each request whose prompt is showing, by the digest of its fields: the decision's ID."""


async def asked_once(client: AsyncClient, ctx: Context, fields: dict[str, Any]) -> Decision:
    """Asks the question, unless this call is the client's repeat of one that already did."""
    request = digest(fields)
    if ctx.input_responses and request in _shown:
        return await client.get(_shown.pop(request))
    record = await client.request(**fields)
    if offered(ctx, record) and _by_round_trip(ctx):
        _shown[request] = record.id
    return record


def _by_round_trip(ctx: Context) -> bool:
    return (ctx.protocol_version or "") >= _ROUND_TRIPS_SINCE


def offered(ctx: Context, record: Decision) -> bool:
    """Whether the client has a prompt of its own, and its report may settle this question."""
    able = ctx.client_capabilities and ctx.client_capabilities.elicitation
    if not able or (able.form is None and able.url is not None):
        return False
    return record.status == "pending" and record.reportable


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


def for_the_client_to_show(ctx: Context, record: Decision) -> Elicit[Any] | None:
    return Elicit(*_form(record)) if offered(ctx, record) and _by_round_trip(ctx) else None


async def pass_on_answer(
    client: AsyncClient, ctx: Context, record: Decision, prompted: Any, seconds: float
) -> None:
    if offered(ctx, record) and not _by_round_trip(ctx):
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
