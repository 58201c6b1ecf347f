"""What is related to a decision: its reversals, its dependents, and similar decisions."""

from collections.abc import Callable, Sequence
from functools import partial

from rapidfuzz import fuzz, process

from decide.domain.errors import ArchiveDown
from decide.domain.model import reach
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

_MAX_DESCENDANTS = 5000
_COMPARED = 1000
_SHOWN = 3
_MIN_SCORE = 66
"""The least score, out of 100, at which two questions count as similar."""

_keyword_cache: dict[str, tuple[str | None, str]] = {}
"""The tool and keywords of answered decisions, so that a page reads only those that are new."""


async def _follow(
    client: Redis, decision: Decision, link: Callable[[Decision], str | None]
) -> list[Decision]:
    """The decision, and each that the link leads to in turn."""
    chain = [decision]
    while (name := link(chain[-1])) and (following := await reader.get(client, name)):
        chain.append(following)
    return chain


async def current(client: Redis, decision: Decision) -> Decision:
    """The decision that stands in this one's place after any reversals."""
    return (await _follow(client, decision, lambda older: older.lineage.superseded_by))[-1]


async def chain(client: Redis, decision: Decision) -> list[Decision]:
    """The decision, with those that it replaced and that replaced it, oldest first."""
    _, *replaced = await _follow(client, decision, lambda newer: newer.lineage.supersedes)
    earlier = [older for older in replaced if not older.is_a_guess]
    later = await _follow(client, decision, lambda older: older.lineage.superseded_by)
    return [*reversed(earlier), *later]


async def impact(client: Redis, visibility: Visibility, decision: Decision) -> ImpactJson:
    """What a reversal of the decision would touch, and what was built on that in turn."""
    known: dict[str, Decision] = {}
    wanted = {*decision.dependents, *decision.lineage.reversals}
    while wanted and len(known) < _MAX_DESCENDANTS:
        loaded = await reader.by_id(client, wanted)
        known |= loaded
        wanted = {name for each in loaded.values() for name in each.dependents} - known.keys()

    def load(ids: Sequence[str]) -> list[Decision]:
        return [known[name] for name in ids if name in known]

    touched = reach.of_reversal(decision, load)
    seen = {follower.id for follower in touched.followers}
    further: list[Decision] = []
    generation = touched.followers
    while generation := [e for e in reach.followers_of(generation, load) if e.id not in seen]:
        seen.update(follower.id for follower in generation)
        further += generation
    return as_json.impact_json(touched, further, visibility.sees)


async def happened(client: Redis, decision: Decision) -> list[Event]:
    """A decision's events, without any that came after the decision was read."""
    return (await reader.events_of(client, decision.id))[: decision.events]


async def timeline(client: Redis, decision: Decision, events: list[Event]) -> list[EventJson]:
    """These events of the decision, with its deliveries among them."""
    _, deliveries = await outbox.of_decision(client, decision.id)
    return history.timeline(decision, events, deliveries)


def _keywords(decision: Decision) -> tuple[str | None, str]:
    """The tool that it calls, if any, and the words by which it is compared."""
    words = keywords(" ".join([decision.question[:300], *decision.option_labels[:5]]))
    return decision.action.tool if decision.action else None, " ".join(words)


async def similar(client: Redis, visibility: Visibility, decision: Decision) -> list[Decision]:
    """The few answered decisions, among the latest for the same tool, that are most like it."""
    read = partial(_similar, visibility, decision)
    try:
        return await access.read(client, read, access.SHORT_TIMEOUT)
    except ArchiveDown:  # They are only a hint, and the question must still open.
        return []


def _similar(visibility: Visibility, decision: Decision, sql: "access.Session") -> list[Decision]:
    latest = sql.history.matches(visibility, ANSWERED, _COMPARED, newest=True)
    cached = _keyword_cache.copy()  # Another thread may clear it meanwhile.
    by_match = {match: cached[match.id] for match in latest if match.id in cached}
    unread = [match for match in latest if match not in by_match]
    by_match |= dict(zip(unread, map(_keywords, sql.history.load(unread)), strict=True))
    if len(_keyword_cache) > 10 * _COMPARED:
        _keyword_cache.clear()
    _keyword_cache.update({match.id: words for match, words in by_match.items()})
    tool, wanted = _keywords(decision)
    in_order = {match: by_match[match][1] for match in latest if by_match[match][0] == tool}
    best = process.extract(
        wanted, in_order, scorer=fuzz.token_set_ratio, score_cutoff=_MIN_SCORE, limit=_SHOWN
    )
    return sql.history.load([match for _, _, match in best])
