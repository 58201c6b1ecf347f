"""The audit of the decisions that match a query, as a file: CSV, JSON lines or Markdown records."""

import asyncio
import io
import zipfile
from collections.abc import AsyncIterator, Callable
from typing import Literal

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from decide.api.context import ApiCall
from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.masking import masked_json
from decide.domain.views import adr, audit_csv, checkpoints
from decide.domain.views.record import decision_json
from decide.store.archive import chain
from decide.store.decisions import audits, queries
from decide.store.decisions.audits import Audit

Format = Literal["csv", "jsonl", "adr"]
Pages = AsyncIterator[list[Audit]]


async def response(call: ApiCall, query: queries.Query, format_: Format) -> Response:
    query = query.with_canonical_names(call.team, call.actor.name)
    await audits.page(call.redis, call.visibility, query)  # A bad filter is refused up front.
    head = str(await chain.head(call.redis) or "")
    pages = audits.every_page(call.redis, call.visibility, query)
    headers = {
        "Content-Disposition": f'attachment; filename="decisions.{format_.replace("adr", "zip")}"',
        "Cache-Control": "no-store",
        "Decide-History-Head": head,
    }
    if format_ == "csv":
        text = _stream(
            audit_csv.header(), pages, lambda each: "".join(audit_csv.lines(*each, head))
        )
        return StreamingResponse(text, 200, headers, "text/csv; charset=utf-8")
    if format_ == "jsonl":
        return StreamingResponse(_stream("", pages, _json_line), 200, headers, "application/jsonl")
    archive = await asyncio.to_thread(_zip_of_adrs, await _for_adrs(pages), head)
    return Response(archive, 200, headers, "application/zip")


async def _stream(start: str, pages: Pages, render: Callable[[Audit], str]) -> AsyncIterator[str]:
    yield start
    async for page in pages:
        # In a thread, so that other callers are served meanwhile.
        yield await asyncio.to_thread("".join, map(render, page))


def _as_json(audit: Audit) -> adr.Audited:
    return decision_json(audit.decision), audit.entries


def _masked(audited: adr.Audited) -> adr.Audited:
    return masked_json(audited[0]), masked_json(audited[1])


def _json_line(audit: Audit) -> str:
    record, entries = _masked(_as_json(audit))
    return to_json({"decision": record, "audit": entries}).decode() + "\n"


async def _for_adrs(pages: Pages) -> list[adr.Audited]:
    records: list[adr.Audited] = []
    async for page in pages:
        as_json = await asyncio.to_thread(list, map(_as_json, page))
        records += [pair for pair in as_json if checkpoints.decided_something(pair[0])]
        if len(records) > limits.ADRS_AT_ONCE:
            raise BadInput(
                f"An archive holds at most {limits.ADRS_AT_ONCE:,} decisions. Narrow the filters. "
                "Or run `decide export --format adr`."
            )
    return records


def _zip_of_adrs(records: list[adr.Audited], head: str) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        files.comment = f"History's head: {head}".encode()
        for name, text in adr.files(map(_masked, records)).items():
            files.writestr(name, text)
    return archive.getvalue()
