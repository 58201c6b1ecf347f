"""The decisions that match a query, as a file: the audit's spreadsheet, or an archive of ADRs."""

import asyncio
import io
import zipfile
from collections.abc import AsyncIterator
from typing import Literal

from fastapi import Response
from fastapi.responses import StreamingResponse

from decide.api.context import Call
from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.views import adr, audit, checkpoints
from decide.domain.views.record import DecisionJson, decision_json
from decide.store.decisions import queries

Format = Literal["csv", "adr"]


async def response(call: Call, query: queries.Query, format_: Format) -> Response:
    query = query.as_spelt_by(call.team, call.actor.name)
    await queries.matching(call.redis, call.sight, query)  # A bad filter is refused up front.
    if format_ == "csv":
        headers = _saved_as("decisions.csv")
        return StreamingResponse(_audit(call, query), 200, headers, "text/csv; charset=utf-8")
    records = [each async for each in _at_most(limits.ADRS_AT_ONCE, _records(call, query))]
    archive = await asyncio.to_thread(_archive, records)
    return Response(archive, 200, _saved_as("decisions.zip"), "application/zip")


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}


async def _records(call: Call, query: queries.Query) -> AsyncIterator[DecisionJson]:
    written = set()
    async for decision in queries.every_match(call.redis, call.sight, query):
        if decision.id not in written:
            written.add(decision.id)
            yield decision_json(decision)


async def _audit(call: Call, query: queries.Query) -> AsyncIterator[str]:
    yield audit.header()
    async for record in _records(call, query):
        # Masking a large record takes long, and other callers are served meanwhile.
        yield await asyncio.to_thread("".join, audit.lines(record))


async def _at_most(most: int, records: AsyncIterator[DecisionJson]) -> AsyncIterator[DecisionJson]:
    count = 0
    async for record in records:
        if checkpoints.decided_something(record):
            if (count := count + 1) > most:
                raise BadInput(
                    f"An archive holds at most {most:,} decisions. Narrow the filters, or run "
                    "`decide export --format adr`."
                )
            yield record


def _archive(records: list[DecisionJson]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        for name, text in adr.files(records).items():
            files.writestr(name, text)
    return archive.getvalue()
