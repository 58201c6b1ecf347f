"""What stands around a decision: its reversals, what relied on it, and what resembles it."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from rapidfuzz import fuzz, process

from decide.domain.errors import ArchiveDown
from decide.domain.model.decision import Decision
from decide.domain.model.events import Event
from decide.domain.model.team import Visibility
from decide.domain.views import as_json, history
from decide.domain.views.schemas import EventJson, ImpactJson
from decide.store.archive import access
from decide.store.archive.filters import ANSWERED
from decide.store.decisions import reader
from decide.store.notices import outbox
from decide.store.server.client import Redis
from decide.tracking.language.prose import keywords

if TYPE_CHECKING:
    from decide.store.archive.sql.database import Session

_COMPARED = 1000
_SHOWN = 3
_ALIKE = 66
"""The least score, out of 100, at which two questions count as similar."""

_gists: dict[str, str] = {}
"""The keywords of answered decisions, so that a page reads only those that are new."""


async def _along(
    client: Redis, decision: Decision, link: Callable[[Decision], str | None]
) -> list[Decision]:
    """The decision, and each that the link leads to in turn."""
    chain = [decision]
    while (name := link(chain[-1])) and (following := await reader.get(client, name)):
        chain.append(following)
    return chain


async def current(client: Redis, decision: Decision) -> Decision:
    """The decision that stands in this one's place after any reversals."""
    return (await _along(client, decision, lambda each: each.lineage.superseded_by))[-1]


async def chain(client: Redis, decision: Decision) -> list[Decision]:
    """The decision, with those that it replaced and that replaced it, oldest first."""
    _, *replaced = await _along(client, decision, lambda each: each.lineage.supersedes)
    earlier = [each for each in replaced if not each.is_a_guess]
    return [
        *reversed(earlier),
        *await _along(client, decision, lambda each: each.lineage.superseded_by),
    ]


async def impact(client: Redis, visibility: Visibility, decision: Decision) -> ImpactJson:
    dependents = await reader.by_id(client, decision.dependents)
    return as_json.impact_json(decision, list(filter(visibility.sees, dependents.values())))


async def happened(client: Redis, decision: Decision) -> list[Event]:
    """Its events, without any that came after the decision was read."""
    return (await reader.events_of(client, decision.id))[: decision.events]


async def timeline(client: Redis, decision: Decision, events: list[Event]) -> list[EventJson]:
    """These events of the decision, with its deliveries among them."""
    _, deliveries = await outbox.of_decision(client, decision.id)
    return history.timeline(decision, events, deliveries)


def _gist(decision: Decision) -> str:
    return " ".join(keywords(" ".join([decision.question[:300], *decision.option_labels[:5]])))


async def similar(client: Redis, visibility: Visibility, decision: Decision) -> list[Decision]:
    """The few answered decisions, among the latest, whose words are most like this one's."""
    try:
        return await access.read(
            client, partial(_similar, visibility, decision), access.SHORT_TIMEOUT
        )
    except ArchiveDown:  # They are only a hint, and the question must still open.
        return []


def _similar(visibility: Visibility, decision: Decision, sql: "Session") -> list[Decision]:
    latest = sql.history.matches(visibility, ANSWERED, _COMPARED, newest=True)
    gists = {each: gist for each in latest if (gist := _gists.get(each.id)) is not None}
    unread = [each for each in latest if each not in gists]
    gists |= dict(zip(unread, map(_gist, sql.history.load(unread)), strict=True))
    if len(_gists) > 10 * _COMPARED:
        _gists.clear()
    _gists.update({match.id: gist for match, gist in gists.items()})
    in_order = {each: gists[each] for each in latest}
    best = process.extract(
        _gist(decision), in_order, scorer=fuzz.token_set_ratio, score_cutoff=_ALIKE, limit=_SHOWN
    )
    return sql.history.load([match for _, _, match in best])
