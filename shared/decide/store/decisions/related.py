"""What stands around a decision: its reversals, what relied on it, and what resembles it."""

from collections.abc import Callable

from rapidfuzz import fuzz, process

from decide.domain.errors import ArchiveDown
from decide.domain.model.decision import Decision
from decide.domain.model.events import Event
from decide.domain.model.team import Sight
from decide.domain.views import as_json, history
from decide.domain.views.schemas import EventJson, ImpactJson
from decide.store.decisions import indexes, reader, walking
from decide.store.decisions.ways import Span, Way
from decide.store.notices import outbox
from decide.store.server.client import Redis
from decide.tracking.language.prose import keywords

_COMPARED, _SHOWN = 1000, 3
_ALIKE = 66
"""The least score, out of 100, at which two questions count as similar."""

_gists: dict[str, tuple[str, str | None]] = {}
"""The keywords and project of the latest answered decisions, so a page reads only new ones."""


async def _along(
    client: Redis, decision: Decision, link: Callable[[Decision], str | None]
) -> list[Decision]:
    """The decision, and each that the link leads to in turn."""
    found = [decision]
    while (name := link(found[-1])) and (following := await reader.get(client, name)):
        found.append(following)
    return found


async def current(client: Redis, decision: Decision) -> Decision:
    """The decision that stands in this one's place after any reversals."""
    return (await _along(client, decision, lambda each: each.superseded_by))[-1]


async def chain(client: Redis, decision: Decision) -> list[Decision]:
    """The decision, with those that it replaced and that replaced it, oldest first."""
    _, *replaced = await _along(client, decision, lambda each: each.supersedes)
    earlier = [each for each in replaced if not each.is_a_guess]
    return [*reversed(earlier), *await _along(client, decision, lambda each: each.superseded_by)]


async def impact(client: Redis, sight: Sight, decision: Decision) -> ImpactJson:
    dependents = await reader.by_id(client, decision.dependents)
    return as_json.impact_json(decision, list(filter(sight.sees, dependents.values())))


async def happened(client: Redis, decision: Decision) -> list[Event]:
    """Its events, without any that came after the decision was read."""
    return (await reader.events_of(client, decision.id))[: decision.events]


async def timeline(client: Redis, decision: Decision, events: list[Event]) -> list[EventJson]:
    """These events of the decision, with its deliveries among them."""
    _, deliveries = await outbox.of_decision(client, decision.id)
    return history.timeline(decision, events, deliveries)


def _gist(decision: Decision) -> str:
    return " ".join(keywords(" ".join([decision.question[:300], *decision.option_labels[:5]])))


async def similar(client: Redis, sight: Sight, decision: Decision) -> list[Decision]:
    """The few answered decisions, among the latest, whose words are most like this one's."""
    try:
        return await _similar(client, sight, decision)
    except ArchiveDown:  # They are only a hint, and the question must still open.
        return []


async def _similar(client: Redis, sight: Sight, decision: Decision) -> list[Decision]:
    members = await walking.first(client, Way([indexes.ANSWERED]), Span(newest=True), _COMPARED)
    latest = [indexes.id_in(each) for each in members]
    fresh = await reader.by_id(client, (each for each in latest if each not in _gists))
    known = _gists | {name: (_gist(each), each.place.project) for name, each in fresh.items()}
    _gists.clear()
    _gists.update({each: known[each] for each in latest if each in known})
    visible = {
        name: gist for name, (gist, project) in _gists.items() if sight.sees_project(project)
    }
    best = process.extract(
        _gist(decision), visible, scorer=fuzz.token_set_ratio, score_cutoff=_ALIKE, limit=_SHOWN
    )
    return list((await reader.by_id(client, (name for _, _, name in best))).values())
