"""The service's state for Prometheus. It is read from Redis, so every API process says the same."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any, get_args

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from decide.domain.model.kinds import Authority
from decide.domain.views.schemas import StatusJson
from decide.settings.model import Settings
from decide.store.decisions import activity
from decide.store.operations import problems


def _family(name: str, description: str, label: str, values: Mapping[Any, float]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"decide_{name}", description, labels=label.split())
    for key, value in values.items():
        family.add_metric(key.split(), value)
    return family


class _Snapshot(Collector):
    """The metrics at one moment. No label is an ID, project or agent, so they stay few."""

    def __init__(self, status: StatusJson, totals: Counter[str], roles: list[str]) -> None:
        self._status = status
        self._totals = totals
        self._roles = roles

    def collect(self) -> Iterator[Metric]:
        yield from self._state()
        yield from self._counters()

    def _state(self) -> Iterator[Metric]:
        status = self._status
        yield _family("decisions", "Decisions by status.", "status", status["decisions"])
        queues = {f"{queue['stream']} {queue['group']}": queue for queue in status["queues"]}
        depths = {key: queue["depth"] for key, queue in queues.items()}
        yield _family("queue_depth", "Entries in the stream.", "stream group", depths)
        lags = {key: queue["lag"] for key, queue in queues.items()}
        yield _family("queue_lag", "Entries not yet read.", "stream group", lags)
        oldest = {key: queue["oldest_seconds"] or 0 for key, queue in queues.items()}
        yield _family("queue_oldest_seconds", "Age of the oldest entry.", "stream group", oldest)
        alive = Counter(worker["role"] for worker in status["workers"])
        yield _family(
            "workers", "Live workers.", "role", {role: alive[role] for role in self._roles}
        )
        owed = Counter[str]()
        failing = Counter[str]()
        for row in status["outbox"]:
            channel = row["contact"].partition(":")[0]
            owed[channel] += row["owed"]
            failing[channel] += problems.is_failing(row)
        yield _family("outbox_owed", "Notices not yet sent.", "channel", owed)
        yield _family("contacts_failing", "Contacts whose last send failed.", "channel", failing)
        bridge_lag = sum(database["lag"] for database in status["bridge"])
        for name, description, value in (
            ("deliveries_failed", "Notices given up on.", status["failed_deliveries"]),
            ("dead_letters", "Entries that could not be applied.", status["dead_letters"]),
            ("bridge_lag", "Decisions not yet in Beads.", bridge_lag),
            ("archived_decisions", "Decisions in the archive.", status["archive"]["decisions"]),
            ("archive_lag_seconds", "Age of what is unsaved.", status["archive"]["seconds_behind"]),
            ("redis_memory_bytes", "Memory that Redis uses.", status["memory"]["used_bytes"]),
            ("problems", "Problems that `decide status` lists.", len(status["problems"])),
        ):
            if value is not None:
                yield _family(name, description, "", {"": value})

    def _counters(self) -> Iterator[Metric]:
        totals = self._totals
        yield _family("questions_total", "Questions asked.", "", {"": totals["requested"]})
        yield _family("cancellations_total", "Questions withdrawn.", "", {"": totals["cancelled"]})
        answers = {authority: totals[f"answered:{authority}"] for authority in get_args(Authority)}
        yield _family("answers_total", "Answers by who gave them.", "authority", answers)
        advice = {outcome: totals[outcome] for outcome in ("followed", "overruled")}
        yield _family("recommendations_total", "What became of each.", "outcome", advice)
        bounds = [*map(str, activity.BUCKETS), "+Inf"]
        counts = accumulate(totals[f"took:{number}"] for number in range(len(bounds)))
        yield HistogramMetricFamily(
            "decide_answer_seconds",
            "From question to an answer that was not automatic.",
            list(zip(bounds, counts, strict=True)),
            totals["milliseconds"] / 1000,
        )


def exposition(status: StatusJson, totals: Counter[str], settings: Settings) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Snapshot(status, totals, problems.needed_roles(status, settings)))
    return generate_latest(registry)
