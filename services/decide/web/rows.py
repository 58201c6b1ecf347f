"""The inbox's list: which view a URL names, and what each row says."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlencode

from decide.api.context import ApiCall
from decide.domain.errors import NotFound
from decide.domain.model.decision import Decision
from decide.domain.model.kinds import PRIORITY
from decide.domain.stored import digest
from decide.domain.text import counted, folded
from decide.store.decisions import inbox_views, indexes
from decide.store.decisions.inbox_views import View
from decide.store.notices.waiters import Attention


def parse_view(call: ApiCall) -> View:
    """The view in the URL. With none it is a person's own questions, or all for a viewer."""
    query = call.request.query_params
    after = query.get("after", "")
    if project := folded(query.get("project", "")):
        return View("project", project, after)
    match query.get("view") or ("mine" if call.actor.is_person else "all"):
        case "mine":
            return View("mine", after=after)
        case "all":
            return View("all", after=after)
        case "held":
            return View("held", after=after)
    raise NotFound("The inbox has no such view. It has Mine, All, Held work, and each project's.")


def view_query_string(view: View) -> str:
    """The query string that selects this view, like "?view=all". Empty for the default view."""
    named = {
        "view": view.name if view.name in ("all", "held") else "",
        "project": view.project,
        "after": view.after,
    }
    query = urlencode({name: value for name, value in named.items() if value})
    return f"?{query}" if query else ""


@dataclass(frozen=True)
class Row:
    """One decision in the inbox's list."""

    decision: Decision
    agents: Attention
    stale: bool
    identical: int
    """How many identical pending tool calls this row represents, its own included."""

    @property
    def rank(self) -> tuple[int, int, float]:
        """The sort key: most urgent first, then most tasks and agents held up, then oldest."""
        decision = self.decision
        cost = indexes.cost_of_waiting(decision) + len(self.agents.waiting)
        return PRIORITY[decision.urgency], -cost, decision.created_at

    @property
    def version(self) -> str:
        """A short text that changes whenever the row would look different."""
        return digest(self.decision.events, self.reasons, self.stale, self.identical)[:6]

    @property
    def reasons(self) -> list[str]:
        """Short phrases that explain the row's rank, or what has become of its answer."""
        decision = self.decision
        waiting = len(self.agents.waiting)
        if held := decision.work("held"):
            return [f"holds {counted(len(held), 'task')} ({', '.join(held[:5])})"]
        if decision.status != "pending":
            read = any(decision.asked_by(each) for each in self.agents.collected)
            return [f"{'collected' if read else 'not yet collected'} by its agent"]
        if decision.waiting_for:
            return ["waits for an earlier decision"]
        phrases = []
        if decision.holds_up:
            phrases.append(f"holds up {counted(decision.holds_up, 'task')}")
        if decision.lineage.reverses:
            phrases.append("would reverse an answer")
        if decision.voting.deadlocked:
            phrases.append("the vote is tied")
        elif decision.quorum:
            phrases.append(f"{len(decision.voting.votes)} voted, {decision.quorum} needed")
        if len(decision.requestors) > 1:
            phrases.append(f"asked by {len(decision.requestors)} agents")
        phrases.append(
            f"{counted(waiting, 'agent')} waiting" if waiting else "no agent waiting now"
        )
        return phrases


async def rank_rows(call: ApiCall, decisions: Iterable[Decision]) -> list[Row]:
    """A row for each decision that the visitor sees, with the first to answer on top."""
    now = time.time()
    stale_after = call.settings.stale_after
    visibility = call.visibility
    by_id = {each.id: each for each in decisions if visibility.sees(each)}
    attention = await call.service.waiters.of_decisions(by_id.values(), now)
    identical = await inbox_views.count_identical(call.redis, by_id.values())
    rows = []
    for each in by_id.values():
        stale = each.is_open and now - each.changed_at > stale_after[each.urgency]
        rows.append(Row(each, attention[each.id], stale, identical.get(each.id, 1)))
    return sorted(rows, key=lambda row: row.rank)
