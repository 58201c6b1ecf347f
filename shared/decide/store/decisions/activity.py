"""Counts of questions and answers, by the hour and in total. They change in the same commit."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

from decide.domain.limits import DAY
from decide.domain.model import events
from decide.domain.model.decision import Decision
from decide.domain.model.events import Event
from decide.domain.times import iso
from decide.domain.views.schemas import ActivityJson
from decide.store import keys
from decide.store.rules import listing
from decide.store.server.client import Redis
from decide.store.server.commit import Commit

BUCKETS = (10, 60, 300, 1800, 3600, 4 * 3600, DAY, 7 * DAY)
"""Upper bounds, in seconds, of the time to answer. One more bucket holds the rest."""
HOURS_SHOWN = 24
_HOUR = 3600
_WITHOUT_A_PERSON = ("auto", "precedent", "rule", "policy")


def _counts(event: Event, decision: Decision) -> Iterator[tuple[str, int]]:
    """The counters that an event adds to, each with the amount."""
    if isinstance(event.what, events.Requested | events.Cancelled):
        yield event.name, 1
    elif isinstance(event.what, events.Resolved) and (answer := decision.answer):
        yield f"answered:{answer.authority}", 1
        if answer.authority in ("person", "link", "agent"):
            seconds = answer.at - decision.created_at
            yield f"took:{bisect_left(BUCKETS, seconds)}", 1
            yield "milliseconds", round(seconds * 1000)
            # What a reversal recommends is the wish of the person who proposed it.
            if decision.recommended and not decision.requestors[0].is_person:
                yield "followed" if answer.chosen == (decision.recommended,) else "overruled", 1


def count(commit: Commit, event: Event, decision: Decision) -> None:
    day, hour = divmod(int(event.at // _HOUR), 24)
    for name, amount in _counts(event, decision):
        commit.write("HINCRBY", keys.activity(day), f"{hour} {name}", str(amount))
        commit.write("HINCRBY", keys.activity("total"), name, str(amount))
    if isinstance(event.what, events.Resolved) and decision.answer:
        listing.count_use(commit, decision.answer)
    if isinstance(event.what, events.Requested) and decision.policy:
        commit.write("HINCRBY", keys.POLICY_USES, decision.policy.name, "1")


async def totals(client: Redis) -> Counter[str]:
    stored = await client.hgetall(keys.activity("total"))
    return Counter({name: int(amount) for name, amount in stored.items()})


async def recent(client: Redis, now: float) -> ActivityJson:
    last = int(now // _HOUR)
    hours: dict[int, Counter[str]] = {n: Counter() for n in range(last - HOURS_SHOWN + 1, last + 1)}
    for day in {hour // 24 for hour in hours}:
        for field, amount in (await client.hgetall(keys.activity(day))).items():
            hour, name = field.split(" ")
            if (counts := hours.get(day * 24 + int(hour))) is not None:
                counts[name] += int(amount)
    total = sum(hours.values(), Counter[str]())
    return {
        "asked_by_hour": {iso(hour * _HOUR): counts["requested"] for hour, counts in hours.items()},
        "time_to_answer": [
            {"up_to_seconds": bound, "count": total[f"took:{number}"]}
            for number, bound in enumerate((*BUCKETS, None))
        ],
        "answered": sum(n for name, n in total.items() if name.startswith("answered:")),
        "automatically": sum(total[f"answered:{authority}"] for authority in _WITHOUT_A_PERSON),
        "with_recommendation": total["followed"] + total["overruled"],
        "as_recommended": total["followed"],
    }
