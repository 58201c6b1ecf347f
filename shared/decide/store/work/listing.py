"""Blocked and ready work: what decisions say of it, and what the work graph adds."""

from decide.domain.errors import BadInput, NotFound
from decide.domain.model.stored import Work
from decide.domain.model.work_graph import Graph
from decide.domain.text import shorten
from decide.domain.views import as_json
from decide.domain.views.schemas import Page, WorkJson
from decide.store.decisions import indexes, reader, records
from decide.store.decisions.queries import Paging
from decide.store.server.client import Redis
from decide.store.server.connection import now

_ANSWERS_PER_WORK = 100


async def _latest_first(client: Redis, key: str, start: int = 0, end: int = -1) -> list[str]:
    return [indexes.id_in(each) for each in await client.zrevrange(key, start, end)]


async def _blocked(client: Redis, graph: Graph) -> dict[str, list[str]]:
    """All blocked work in the graph, with the beads that block it. What decisions name is first."""
    named = await _latest_first(client, indexes.BLOCKED_WORK) if graph.nodes else []
    found = graph.blocked(named)
    return {each: found[each] for each in (*named, *sorted(found)) if each in found}


async def page(client: Redis, graph: Graph, paging: Paging, *, ready: bool) -> Page[WorkJson]:
    if paging.cursor and not (paging.cursor.isdecimal() and len(paging.cursor) < 12):
        raise BadInput("The cursor must be one that the service gave.")
    start = int(paging.cursor or 0)
    end, key = start + paging.limit, indexes.READY_WORK if ready else indexes.BLOCKED_WORK
    blocked = await _blocked(client, graph)
    if not graph.nodes:
        ids, total = await _latest_first(client, key, start, end - 1), await client.zcard(key)
    else:
        every = await _ready(client, graph, blocked) if ready else list(blocked)
        ids, total = every[start:end], len(every)
    rows = await _rows(client, graph, blocked, ids)
    return {"items": rows, "next_cursor": str(end) if end < total else None, "total": total}


async def _ready(client: Redis, graph: Graph, blocked: dict[str, list[str]]) -> list[str]:
    offered = dict.fromkeys(each.id for each in graph.ready(blocked, await now(client)))
    released = await _latest_first(client, indexes.READY_WORK)
    still_ready = (each for each in released if each in offered or each not in graph.nodes)
    return list(dict.fromkeys([*still_ready, *offered]))


async def one(client: Redis, graph: Graph, work_id: str) -> WorkJson:
    if work_id not in graph.nodes and not await records.get(client, Work, work_id):
        raise NotFound(f"No decision or bead names the work {shorten(work_id, 60)!r}.")
    return (await _rows(client, graph, await _blocked(client, graph), [work_id]))[0]


async def _rows(
    client: Redis, graph: Graph, blocked: dict[str, list[str]], ids: list[str]
) -> list[WorkJson]:
    blockers = {each.id: each.blocked_by for each in await records.get_many(client, Work, ids)}
    async with client.pipeline(transaction=False) as pipe:
        for each in ids:
            pipe.zrange(indexes.work(each), -_ANSWERS_PER_WORK - len(blockers.get(each, ())), -1)
            pipe.zcard(indexes.work(each))
        replies = await pipe.execute()
    related = [[indexes.id_in(member) for member in members] for members in replies[::2]]
    known = await reader.by_id(client, (each for some in related for each in some))
    rows: list[WorkJson] = []
    for work, decisions, total in zip(ids, related, replies[1::2], strict=True):
        found = [known[each] for each in decisions if each in known]
        settled = [each for each in found if each.status != "pending"]
        rows.append(
            {
                "id": work,
                "title": graph.nodes[work].title if work in graph.nodes else None,
                "blocked_by": [*blockers.get(work, ()), *blocked.get(work, ())],
                "held_by": [each.id for each in settled if each.blocks[work] == "held"],
                "answers": [as_json.answer_json(each) for each in settled],
                "answers_total": total - (len(decisions) - len(settled)),
            }
        )
    return rows
