"""A lead's overview of tool calls: what decided them, and which keep interrupting people."""

import statistics
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from decide.domain.model.decision import Decision
from decide.domain.model.team import Team, Visibility
from decide.domain.times import up_to
from decide.domain.views import effects
from decide.domain.views.record_parts import OfferJson
from decide.store.archive import access
from decide.store.archive.filters import Filter
from decide.store.archive.rows import CallRow
from decide.store.decisions.activity import BUCKETS
from decide.store.rules import suggestions
from decide.store.server.client import Redis

MAX_CALLS = 20_000
_PEOPLE_NAMED = 5
_INTERRUPTIONS_NAMED = 5
_BY_A_PERSON = ("person", "link")
_DECIDERS = {
    "rule": "Rules",
    "policy": "Policies",
    "auto": "Deadlines",
    "precedent": "Earlier answers",
    "agent": "Agents",
    "reported": "At the agent's own prompt",
}


class Interruption(NamedTuple):
    """Calls that were put to people with the same offer of a rule, or to one tool with none."""

    count_of_calls: int
    rejected: int
    """By a person."""
    waiting: int
    latest: Decision
    offer: OfferJson | None
    is_covered: bool
    """Whether a rule has been made since."""


@dataclass(frozen=True)
class Overview:
    calls: int
    is_partial: bool
    """Whether there were more than `MAX_CALLS`, so that only the latest are counted."""
    interrupted: int
    deciders: list[tuple[str, int]]
    answer_times: list[tuple[str, int]]
    median_seconds: float | None
    interruptions: list[Interruption]


async def read(client: Redis, team: Team, visibility: Visibility, wanted: Filter) -> Overview:
    """Of the filter, only the project and the period count."""

    def load(sql: "access.Session") -> tuple[list[CallRow], list[list[CallRow]], list[Decision]]:
        calls = sql.calls.latest(visibility, wanted, MAX_CALLS + 1)
        groups = _largest_groups(calls[:MAX_CALLS])
        rows = sql.decisions.by_id([group[0].id for group in groups])
        return calls, groups, [rows[group[0].id].decision for group in groups]

    found, groups, latest = await access.read(client, load)
    calls = found[:MAX_CALLS]
    seconds = [call.seconds_to_answer for call in calls if call.seconds_to_answer is not None]
    return Overview(
        calls=len(calls),
        is_partial=len(found) > MAX_CALLS,
        interrupted=sum(call.interrupted for call in calls),
        deciders=_deciders(calls),
        answer_times=_histogram(seconds),
        median_seconds=statistics.median(seconds) if seconds else None,
        interruptions=[
            await _interruption(client, team, group, decision)
            for group, decision in zip(groups, latest, strict=True)
        ],
    )


def _deciders(calls: list[CallRow]) -> list[tuple[str, int]]:
    """Who or what ended each call, with the most frequent first."""
    people = Counter[str]()
    others = Counter[str]()
    for call in calls:
        if call.authority in _BY_A_PERSON:
            people[call.ended_by or ""] += 1
        elif call.authority:
            others[_DECIDERS[call.authority]] += 1
        else:
            others["Still waiting" if call.status == "pending" else "Withdrawn"] += 1
    named = people.most_common(_PEOPLE_NAMED)
    others["Other people"] = people.total() - sum(count for _, count in named)
    return sorted([*named, *(+others).items()], key=lambda pair: -pair[1])


def _histogram(seconds: list[float]) -> list[tuple[str, int]]:
    """How many fall into each of `BUCKETS`, from the first to the last that has any."""
    counts = Counter(bisect_left(BUCKETS, each) for each in seconds)
    bounds = [*BUCKETS, None]
    used = range(min(counts), max(counts) + 1) if counts else ()
    return [(up_to(bounds[index]), counts[index]) for index in used]


def _largest_groups(calls: list[CallRow]) -> list[list[CallRow]]:
    groups: defaultdict[tuple[str, str], list[CallRow]] = defaultdict(list)
    for call in calls:
        if call.interrupted:
            groups[("offer", call.first_offer) if call.first_offer else ("tool", call.tool)].append(
                call
            )
    return sorted(groups.values(), key=len, reverse=True)[:_INTERRUPTIONS_NAMED]


async def _interruption(
    client: Redis, team: Team, group: list[CallRow], latest: Decision
) -> Interruption:
    rejected = sum(call.approved is False and call.authority in _BY_A_PERSON for call in group)
    waiting = sum(call.status == "pending" for call in group)
    offer = effects.first_offer_json(latest)
    is_wanted = not offer or await suggestions.is_still_wanted(
        client, team, latest.offers[0], latest
    )
    return Interruption(len(group), rejected, waiting, latest, offer, is_covered=not is_wanted)
