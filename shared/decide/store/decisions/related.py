"""The decisions around one: its chain of reversals, what relied on it, and what resembles it."""

from rapidfuzz import fuzz, process

from decide.domain.model.decision import Decision
from decide.domain.rules import supersession
from decide.domain.views.schemas import ImpactJson
from decide.store.decisions import indexes, records
from decide.store.server.connection import Redis
from decide.tracking.language.prose import keywords

_COMPARED, _SHOWN, _ALIKE = 1000, 3, 66

_gists: dict[str, str] = {}
"""Of the latest answered decisions, so that a page reads only those that are new."""


async def _along(client: Redis, decision: Decision, link: str) -> list[Decision]:
    found = [decision]
    while name := getattr(found[-1], link):
        found += await records.get_many(client, Decision, [name])
    return found


async def current(client: Redis, decision: Decision) -> Decision:
    return (await _along(client, decision, "superseded_by"))[-1]


async def chain(client: Redis, decision: Decision) -> list[Decision]:
    """Oldest first."""
    earlier = await _along(client, decision, "supersedes")
    return earlier[:0:-1] + await _along(client, decision, "superseded_by")


async def impact(client: Redis, decision: Decision) -> ImpactJson:
    return supersession.impact(
        decision, await records.get_many(client, Decision, decision.dependents)
    )


def _gist(decision: Decision) -> str:
    return " ".join(keywords(" ".join([decision.question[:300], *decision.option_labels[:5]])))


async def similar(client: Redis, decision: Decision) -> list[Decision]:
    members = await client.zrevrange(indexes.ANSWERED, 0, _COMPARED - 1)
    latest = [indexes.id_in(each) for each in members]
    fresh = await records.get_many(client, Decision, [e for e in latest if e not in _gists])
    known = _gists | {each.id: _gist(each) for each in fresh}
    _gists.clear()
    _gists.update({each: known[each] for each in latest if each in known})
    best = process.extract(
        _gist(decision), _gists, scorer=fuzz.token_set_ratio, score_cutoff=_ALIKE, limit=_SHOWN
    )
    return await records.get_many(client, Decision, [name for _, _, name in best])
