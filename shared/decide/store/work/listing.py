"""Blocked and ready work: what decisions say of it, and what the work graph adds."""

from decide.domain import limits
from decide.domain.errors import BadInput, NotFound
from decide.domain.model.team import Sight
from decide.domain.model.work_graph import Graph
from decide.domain.stored import Work
from decide.domain.text import shorten
from decide.domain.views import as_json
from decide.domain.views.schemas import Page, WorkJson
from decide.store.decisions import indexes, reader, records, sizes, walking
from decide.store.decisions.queries import Paging
from decide.store.decisions.ways import Span, Way
from decide.store.server.client import Redis
from decide.store.server.connection import now

_ANSWERS_PER_WORK, _STEP = 100, 2000
PRIVATE = "private"
"""Stands for the decisions that block a piece of work, and that the caller may not see."""


async def _latest_first(client: Redis, key: str, most: int | None = None) -> list[str]:
    found: dict[str, None] = {}
    async for members in walking.steps(
        client, Way([key]), Span(newest=True), min(most or _STEP, _STEP)
    ):
        found |= dict.fromkeys(map(indexes.id_in, members))
        if most and len(found) >= most:
            break
    return list(found)[:most]


async def _blocked(client: Redis, graph: Graph) -> dict[str, list[str]]:
    """All blocked work in the graph, with the beads that block it. What decisions name is first."""
    named = await _latest_first(client, indexes.BLOCKED_WORK) if graph.nodes else []
    found = graph.blocked(named)
    return {each: found[each] for each in (*named, *sorted(found)) if each in found}


async def page(
    client: Redis, graph: Graph, sight: Sight, paging: Paging, *, ready: bool
) -> Page[WorkJson]:
    """One page. It is short if some of its work is known only to private projects."""
    if paging.cursor and not (paging.cursor.isdecimal() and len(paging.cursor) < 12):
        raise BadInput("The cursor must be one that the service gave.")
    start, key = int(paging.cursor or 0), indexes.READY_WORK if ready else indexes.BLOCKED_WORK
    end = start + (limits.PAGE_ROWS if sight.hidden else paging.limit)
    blocked = await _blocked(client, graph)
    if not graph.nodes:
        ids = (await _latest_first(client, key, end))[start:]
        total = (await sizes.exactly(client, [key], Span()))[key]
    else:
        every = await _ready(client, graph, blocked) if ready else list(blocked)
        ids, total = every[start:end], len(every)
    rows = [e for e in await _rows(client, graph, sight, blocked, ids) if _is_known(graph, e)]
    if len(rows) > paging.limit:
        rows, end = rows[: paging.limit], start + ids.index(rows[paging.limit]["id"])
    cursor = str(end) if end < total else None
    return {"items": rows, "next_cursor": cursor, "total": None if sight.hidden else total}


def _is_known(graph: Graph, row: WorkJson) -> bool:
    """Whether the caller has another way to know of this work than through a hidden decision."""
    blockers = set(row["blocked_by"]) - {PRIVATE}
    return bool(row["id"] in graph.nodes or row["answers"] or blockers)


async def _ready(client: Redis, graph: Graph, blocked: dict[str, list[str]]) -> list[str]:
    offered = dict.fromkeys(each.id for each in graph.ready(blocked, await now(client)))
    released = await _latest_first(client, indexes.READY_WORK)
    still_ready = (each for each in released if each in offered or each not in graph.nodes)
    return list(dict.fromkeys([*still_ready, *offered]))


async def one(client: Redis, graph: Graph, sight: Sight, work_id: str) -> WorkJson:
    """One piece of work. Whoever names it learns that it is blocked, and so does not start it."""
    [row] = await _rows(client, graph, sight, await _blocked(client, graph), [work_id])
    if not (row["blocked_by"] or _is_known(graph, row)):
        raise NotFound(f"No decision or bead names the work {shorten(work_id, 60)!r}.")
    return row


async def _rows(
    client: Redis, graph: Graph, sight: Sight, blocked: dict[str, list[str]], ids: list[str]
) -> list[WorkJson]:
    blockers = {each.id: each.blocked_by for each in await records.get_many(client, Work, ids)}
    most = {indexes.work(e): _ANSWERS_PER_WORK + len(blockers.get(e, ())) for e in ids}
    latest = await walking.latest_of_each(client, most)
    totals = {key: len(members) for key, members in latest.items()}
    totals |= await sizes.exactly(client, [key for key in most if totals[key] == most[key]], Span())
    related = [list(map(indexes.id_in, reversed(members))) for members in latest.values()]
    named = (*related, *blockers.values())
    known = await reader.by_id(client, (each for some in named for each in some))
    hidden = {each.id for each in known.values() if not sight.sees(each)}
    rows: list[WorkJson] = []
    for work, decisions, total in zip(ids, related, totals.values(), strict=True):
        found = [known[each] for each in decisions if each in known]
        settled = [
            e for e in found if e.status != "pending" and e.id not in hidden and work in e.blocks
        ]
        by_decisions = (PRIVATE if each in hidden else each for each in blockers.get(work, ()))
        rows.append(
            {
                "id": work,
                "title": graph.nodes[work].title if work in graph.nodes else None,
                "blocked_by": [*dict.fromkeys(by_decisions), *blocked.get(work, ())],
                "held_by": [each.id for each in settled if each.blocks[work] == "held"],
                "answers": [as_json.answer_json(each) for each in settled],
                "answers_total": total - (len(decisions) - len(settled)),
            }
        )
    return rows
