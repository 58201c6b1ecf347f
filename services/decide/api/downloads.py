"""The decisions that match a query, as a file: the audit's spreadsheet, or an archive of ADRs."""

import asyncio
import io
import zipfile
from collections.abc import AsyncIterator
from typing import Literal

from fastapi import Response
from fastapi.responses import StreamingResponse

from decide.api.context import ApiCall
from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.model.decision import Decision
from decide.domain.views import adr, audit, checkpoints
from decide.domain.views.record import DecisionJson, decision_json
from decide.store.decisions import queries

Format = Literal["csv", "adr"]


async def response(call: ApiCall, query: queries.Query, format_: Format) -> Response:
    query = query.with_canonical_names(call.team, call.actor.name)
    await queries.matching(call.redis, call.visibility, query)  # A bad filter is refused up front.
    if format_ == "csv":
        headers = _download_headers("decisions.csv")
        return StreamingResponse(_audit_csv(call, query), 200, headers, "text/csv; charset=utf-8")
    records = await _for_adrs(call, query)
    archive = await asyncio.to_thread(_zip_of_adrs, records)
    return Response(archive, 200, _download_headers("decisions.zip"), "application/zip")


def _download_headers(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}


async def _pages(call: ApiCall, query: queries.Query) -> AsyncIterator[list[Decision]]:
    """Every decision that matches, each once."""
    seen_ids = set[str]()
    async for page in queries.every_match(call.redis, call.visibility, query):
        yield [decision for decision in page if decision.id not in seen_ids]
        seen_ids.update(decision.id for decision in page)


async def _audit_csv(call: ApiCall, query: queries.Query) -> AsyncIterator[str]:
    def lines(page: list[Decision]) -> str:
        return "".join(line for decision in page for line in audit.lines(decision_json(decision)))

    yield audit.header()
    async for page in _pages(call, query):
        yield await asyncio.to_thread(lines, page)  # Other callers are served meanwhile.


async def _for_adrs(call: ApiCall, query: queries.Query) -> list[DecisionJson]:
    records: list[DecisionJson] = []
    async for page in _pages(call, query):
        records += filter(checkpoints.decided_something, map(decision_json, page))
        if len(records) > limits.ADRS_AT_ONCE:
            raise BadInput(
                f"An archive holds at most {limits.ADRS_AT_ONCE:,} decisions. Narrow the filters, "
                "or run `decide export --format adr`."
            )
    return records


def _zip_of_adrs(records: list[DecisionJson]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        for name, text in adr.files(records).items():
            files.writestr(name, text)
    return archive.getvalue()
