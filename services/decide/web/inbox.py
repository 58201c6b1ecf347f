"""The inbox: the ranked list, beside one decision."""

import time
from dataclasses import dataclass
from typing import Any

from fastapi import Response

from decide.api.context import Call
from decide.api.routes.decisions import timeline
from decide.api.routes.overview import event_stream
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import PRIORITY
from decide.domain.text import counted
from decide.store.decisions import indexes, queries, records, related
from decide.store.notices.waiters import Attention
from decide.web.forms import Draft
from decide.web.pages import page_router
from decide.web.sessions import Visitor, framed

router = page_router()

_ROWS = 50
_MOST_KEPT = 300


@dataclass(frozen=True)
class Row:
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
        decision, waiting = self.decision, len(self.agents.waiting)
        if decision.status != "pending":
            read = any(decision.asked_by(each) for each in self.agents.collected)
            return [f"{'collected' if read else 'not yet collected'} by its agent"]
        if decision.waiting_for:
            return ["waits for an earlier decision"]
        askers = len(decision.requestors)
        found = [f"holds up {counted(decision.holds_up, 'bead')}"] * bool(decision.holds_up)
        found += [f"{len(decision.votes)} voted, {decision.quorum} needed"] * bool(decision.quorum)
        found += [f"asked by {askers} agents"] * (askers > 1)
        return [
            *found,
            f"{counted(waiting, 'agent')} waiting" if waiting else "no agent waiting now",
        ]


async def rows_for(call: Call, decisions: list[Decision]) -> list[Row]:
    now, stale_after = time.time(), call.service.settings.current().stale_after
    seen = await call.service.attendance.of([each.id for each in decisions], now)
    return [
        Row(each, seen[each.id], each.is_open and now - each.changed_at > stale_after[each.urgency])
        for each in decisions
    ]


async def render(call: Call, chosen: Decision | None, status: int = 200, **pane: Any) -> Response:
    query = call.request.query_params
    start = f"({query['after']}" if query.get("after") else "-"
    members = await call.redis.zrangebylex(indexes.RANKED, start, "+", 0, _ROWS + 1)
    # An open page names the rows that it shows, so that it learns what became of each.
    ids = [
        *map(indexes.ranked_id, members[:_ROWS]),
        *query.get("shown", "").split(",")[:_MOST_KEPT],
    ]
    listed = await records.decisions_by_id(call.redis, filter(None, ids))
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
        values["events"] = await timeline(call, decision)
    more = members[_ROWS - 1] if len(members) > _ROWS else None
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
    return await event_stream(call, None, named=False)
