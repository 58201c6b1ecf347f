"""The inbox: the ranked list, beside one decision."""

import time
from dataclasses import dataclass
from typing import Any

from fastapi import Response

from decide.api import live_events
from decide.api.context import Call
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import PRIORITY
from decide.domain.text import counted
from decide.store.decisions import indexes, queries, reader, related
from decide.store.notices.waiters import Attention
from decide.web.forms import Draft
from decide.web.pages import page_router
from decide.web.sessions import Visitor, framed

router = page_router()

_ROWS = 50
_MOST_KEPT = 300


@dataclass(frozen=True)
class Row:
    """One decision in the inbox's list."""

    decision: Decision
    agents: Attention
    stale: bool

    @property
    def rank(self) -> tuple[int, int, float]:
        decision = self.decision
        cost = indexes.cost_of_waiting(decision) + len(self.agents.waiting)
        return PRIORITY[decision.urgency], -cost, decision.created_at

    @property
    def reasons(self) -> list[str]:
        """Why it stands where it does in the list, or what has become of its answer."""
        decision, waiting = self.decision, len(self.agents.waiting)
        if decision.status != "pending":
            read = any(decision.asked_by(each) for each in self.agents.collected)
            return [f"{'collected' if read else 'not yet collected'} by its agent"]
        if decision.waiting_for:
            return ["waits for an earlier decision"]
        found = []
        if decision.holds_up:
            found.append(f"holds up {counted(decision.holds_up, 'task')}")
        if decision.quorum:
            found.append(f"{len(decision.votes)} voted, {decision.quorum} needed")
        if len(decision.requestors) > 1:
            found.append(f"asked by {len(decision.requestors)} agents")
        found.append(f"{counted(waiting, 'agent')} waiting" if waiting else "no agent waiting now")
        return found


async def rows_for(call: Call, decisions: list[Decision]) -> list[Row]:
    now, stale_after = time.time(), call.service.settings.current().stale_after
    seen = await call.service.waiters.of([each.id for each in decisions], now)
    return [
        Row(each, seen[each.id], each.is_open and now - each.changed_at > stale_after[each.urgency])
        for each in decisions
    ]


async def render(call: Call, chosen: Decision | None, status: int = 200, **pane: Any) -> Response:
    """The inbox, with the chosen decision open, or else the first in the list."""
    query = call.request.query_params
    ids, more = await queries.ranked(call.redis, query.get("after"), _ROWS)
    # An open page names the rows that it shows, so that it learns what became of each.
    ids += query.get("shown", "").split(",")[:_MOST_KEPT]
    listed = await reader.by_id(call.redis, filter(None, ids))
    rows = sorted(await rows_for(call, list(listed.values())), key=lambda row: row.rank)
    decision = chosen or (rows[0].decision if rows else None)
    values: dict[str, Any] = {
        "draft": Draft(),
        "problem": "",
        "step": "",
        "tie": None,
        "d": decision,
    }
    if decision:
        values["row"] = (await rows_for(call, [decision]))[0]
        values["beads"] = (await call.service.graph.current()).nodes
        values["chain"] = await related.chain(call.redis, decision)
        values["impact"] = await related.impact(call.redis, decision)
        values["similar"] = await related.similar(call.redis, decision) if decision.is_open else []
        values["events"] = await related.timeline(call.redis, decision)
    return await framed(
        call, "inbox.html", status, rows=rows, more=more, opened=bool(chosen), **values | pane
    )


@router.get("/")
async def inbox(call: Visitor) -> Response:
    return await render(call, None)


@router.get("/d/{decision_id}")
async def one_decision(call: Visitor, decision_id: str) -> Response:
    return await render(call, await queries.find(call.redis, decision_id))


@router.get("/live")
async def live(call: Visitor) -> Response:
    return await live_events.response(call, None, named=False)
