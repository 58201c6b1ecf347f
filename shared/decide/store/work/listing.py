"""Blocked and ready work: what decisions say of it, and what the work graph adds."""

from typing import NamedTuple

from decide.domain import limits
from decide.domain.errors import BadInput, NotFound
from decide.domain.model.decision import Decision
from decide.domain.model.team import EVERYTHING, Visibility
from decide.domain.model.work_graph import Graph
from decide.domain.text import shorten
from decide.domain.views import as_json
from decide.domain.views.schemas import Page, WorkJson
from decide.store.archive import access
from decide.store.decisions import reader
from decide.store.decisions.queries import Paging
from decide.store.server.client import Redis
from decide.store.server.connection import now

_ANSWERS_PER_WORK = 100

PRIVATE = "private"
"""Stands for the decisions that block a piece of work, and that the caller may not see."""


class _Decided(NamedTuple):
    """What the archive has on one piece of work."""

    blocked_by: tuple[str, ...]
    settled: list[Decision]
    """The last decisions on it that are settled, oldest first."""
    settled_total: int


async def _blocked(client: Redis, graph: Graph) -> dict[str, list[str]]:
    """All blocked work in the graph, with the beads that block it. What decisions name is first."""
    named = await access.read(client, lambda sql: sql.work.ids(blocked=True)) if graph.nodes else []
    blockers = graph.blocked(named)
    return {name: blockers[name] for name in (*named, *sorted(blockers)) if name in blockers}


async def page(
    client: Redis, graph: Graph, visibility: Visibility, paging: Paging, *, ready: bool
) -> Page[WorkJson]:
    """One page. It is short if some of its work is known only to private projects."""
    if paging.cursor and not (paging.cursor.isdecimal() and len(paging.cursor) < 12):
        raise BadInput("The cursor must be one that the service gave.")
    start = int(paging.cursor or 0)
    size = limits.PAGE_ROWS if visibility.hidden else paging.limit
    end = start + size
    blocked = await _blocked(client, graph)

    def read(sql: "access.Session") -> tuple[list[str], int]:
        total = sql.counts.total(EVERYTHING)["ready_work" if ready else "blocked_work"]
        return sql.work.ids(blocked=not ready, offset=start, limit=size), total

    if graph.nodes:
        all_ids = await _ready(client, graph, blocked) if ready else list(blocked)
        ids = all_ids[start:end]
        total = len(all_ids)
    else:
        ids, total = await access.read(client, read)
    rows = await _rows(client, graph, visibility, blocked, ids)
    rows = [row for row in rows if _is_known(graph, row)]
    if len(rows) > paging.limit:
        end = start + ids.index(rows[paging.limit]["id"])
        del rows[paging.limit :]
    cursor = str(end) if end < total else None
    return {"items": rows, "next_cursor": cursor, "total": None if visibility.hidden else total}


def _is_known(graph: Graph, row: WorkJson) -> bool:
    """Whether the caller has another way to know of this work than through a hidden decision."""
    blockers = set(row["blocked_by"]) - {PRIVATE}
    return bool(row["id"] in graph.nodes or row["answers"] or blockers)


async def _ready(client: Redis, graph: Graph, blocked: dict[str, list[str]]) -> list[str]:
    offered = dict.fromkeys(node.id for node in graph.ready(blocked, await now(client)))
    released = await access.read(client, lambda sql: sql.work.ids(blocked=False))
    still_ready = (name for name in released if name in offered or name not in graph.nodes)
    return list(dict.fromkeys([*still_ready, *offered]))


async def one(client: Redis, graph: Graph, visibility: Visibility, work_id: str) -> WorkJson:
    """One piece of work. Whoever names it learns that it is blocked, and so does not start it."""
    [row] = await _rows(client, graph, visibility, await _blocked(client, graph), [work_id])
    if not (row["blocked_by"] or _is_known(graph, row)):
        raise NotFound(f"No decision or bead names the work {shorten(work_id, 60)!r}.")
    return row


async def _rows(
    client: Redis,
    graph: Graph,
    visibility: Visibility,
    blocked: dict[str, list[str]],
    ids: list[str],
) -> list[WorkJson]:
    def read(sql: "access.Session") -> list[_Decided]:
        work = sql.work.by_id(ids)
        settled = sql.work.settled_decisions(visibility, ids, _ANSWERS_PER_WORK)
        matches = list({match for page, _ in settled.values() for match in page})
        loaded = dict(zip(matches, sql.history.load(matches), strict=True))
        decided = []
        for work_id in ids:
            latest, total = settled.get(work_id, ([], 0))
            blocked_by = work[work_id].blocked_by if work_id in work else ()
            decided.append(_Decided(blocked_by, [loaded[match] for match in latest], total))
        return decided

    decided = await access.read(client, read)
    blockers = (blocker for work in decided for blocker in work.blocked_by)
    hidden = await reader.hidden_among(client, visibility, blockers)
    rows: list[WorkJson] = []
    for work_id, (blocked_by, settled, total) in zip(ids, decided, strict=True):
        by_decisions = (PRIVATE if blocker in hidden else blocker for blocker in blocked_by)
        rows.append(
            {
                "id": work_id,
                "title": graph.nodes[work_id].title if work_id in graph.nodes else None,
                "blocked_by": [*dict.fromkeys(by_decisions), *blocked.get(work_id, ())],
                "held_by": [
                    decision.id for decision in settled if decision.blocks[work_id] == "held"
                ],
                "answers": [as_json.answer_json(decision) for decision in settled],
                "answers_total": total,
            }
        )
    return rows
