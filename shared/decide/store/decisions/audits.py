"""Decisions with the entries of their audit: the one source of the History page and the exports."""

from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

from decide.domain.model.decision import Decision
from decide.domain.model.events import Event
from decide.domain.model.team import Visibility
from decide.domain.views import audit
from decide.domain.views.schemas import AuditEntryJson, Page
from decide.store.archive import access
from decide.store.decisions import queries
from decide.store.server.client import Redis


class Audit(NamedTuple):
    decision: Decision
    entries: list[AuditEntryJson]


async def _of(client: Redis, decisions: Sequence[Decision]) -> list[Audit]:
    def read(sql: "access.Session") -> list[Audit]:
        histories = sql.decisions.histories([decision.id for decision in decisions])
        audits = []
        for decision in decisions:
            stored = histories.get(decision.id, [])[: decision.events]  # It may have changed since.
            audits.append(Audit(decision, audit.entries(decision, list(map(Event.parse, stored)))))
        return audits

    return await access.read_saved(client, read)


async def page(client: Redis, visibility: Visibility, query: queries.Query) -> Page[Audit]:
    found = await queries.matching(client, visibility, query)
    audits = await _of(client, found["items"])
    return {"items": audits, "next_cursor": found["next_cursor"], "total": found["total"]}


async def every_page(
    client: Redis, visibility: Visibility, query: queries.Query
) -> AsyncIterator[list[Audit]]:
    """Every decision that matches, each once, oldest first."""
    seen_ids = set[str]()
    async for decisions in queries.every_match(client, visibility, query):
        yield await _of(client, [decision for decision in decisions if decision.id not in seen_ids])
        seen_ids.update(decision.id for decision in decisions)
