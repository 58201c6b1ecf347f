"""Routes about the work that decisions block."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Response

from decide.api.context import Caller, reply
from decide.api.problems import MAY_QUEUE
from decide.domain.model.actors import SERVICE
from decide.domain.model.work_graph import Node
from decide.domain.validation import Input
from decide.domain.views.schemas import Page, WorkJson
from decide.store.decisions.queries import Paging
from decide.store.work import listing

router = APIRouter(prefix="/v1", tags=["work"])

_BATCH_SIZE = 50


class Import(Input):
    beads: list[Node]
    last: bool = True
    """Whether no more follow, so that decisions may be brought up to date."""


@router.get("/blocked", response_model=Page[WorkJson])
async def blocked(call: Caller, paging: Annotated[Paging, Query()]) -> Response:
    """Work that a decision or another bead blocks."""
    graph = await call.service.graph.current()
    return reply(await listing.page(call.redis, graph, call.visibility, paging, ready=False))


@router.get("/ready", response_model=Page[WorkJson])
async def ready(call: Caller, paging: Annotated[Paging, Query()]) -> Response:
    """Work that nothing blocks, with the answers that released it."""
    graph = await call.service.graph.current()
    return reply(await listing.page(call.redis, graph, call.visibility, paging, ready=True))


@router.get("/work/{work_id:path}", response_model=WorkJson)
async def show_work(call: Caller, work_id: str) -> Response:
    """One piece of work."""
    return reply(
        await listing.one(call.redis, await call.service.graph.current(), call.visibility, work_id)
    )


@router.post("/graph", response_model=dict[str, int], responses=MAY_QUEUE)
async def import_graph(call: Caller, given: Import) -> Response:
    """Adds beads to the work graph. A question whose work is all closed is withdrawn."""
    call.actor.must_be_person("import work")
    changed = await call.service.graph.update(given.beads)
    recounts = await call.service.graph.out_of_date() if given.last else []
    for start in range(0, len(recounts), _BATCH_SIZE):
        batch = recounts[start : start + _BATCH_SIZE]
        await asyncio.gather(*(call.service.gateway.submit(SERVICE, recount) for recount in batch))
    return reply({"changed": changed})
