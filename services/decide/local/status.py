"""`decide status`: prints the health of queues, workers and notifications, and recent activity."""

from __future__ import annotations

import math
import os
from typing import TYPE_CHECKING

import click

from decide.cli import flags
from decide.cli.common import client, note, show
from decide.cli.output.layouts import age_since
from decide.domain.text import counted
from decide.domain.times import age, up_to
from decide.domain.views.room import room_lines
from decide.local.direct import goes_to_redis, on_redis, with_people

if TYPE_CHECKING:
    from decide.domain.views.schemas import ActivityJson, StatusJson
    from decide.store.server.client import Redis


@click.command()
@click.option(
    "--retry", is_flag=True, help="First send failed notices again, and clear past faults."
)
@click.option("--check", is_flag=True, help="Exit 1 if anything needs attention.")
@click.option(
    "--worker", metavar="ROLE", help="A health check: exit 1 unless one runs on this host."
)
@flags.as_json
def status(retry: bool, check: bool, worker: str | None, as_json: bool) -> int:
    """Show queues, workers and channels, and what needs attention."""
    if goes_to_redis():
        from decide.store.operations import status as store_status

        retried = on_redis(store_status.retry) if retry else 0
        report = on_redis(_read_report_from_redis)
    else:
        retried = client().call("POST", "/v1/outbox/retry")["retried"] if retry else 0
        report = client().call("GET", "/v1/status")
    if retry:
        note(f"Trying again: {counted(retried, 'failed notice')}, and all that wait for a retry.")
    show(report, as_json, _status_lines)
    if worker:
        here = f"{worker}@{os.uname().nodename}:"
        return 0 if any(each["name"].startswith(here) for each in report["workers"]) else 1
    return 1 if check and not report["ok"] else 0


async def _read_report_from_redis(redis: Redis) -> StatusJson:
    from decide.store.operations import status as store_status
    from decide.store.server import pauses

    if await pauses.kind(redis):
        await pauses.must_not_be_paused(redis)
    return await store_status.report(redis, await with_people(redis))


def _status_lines(report: StatusJson) -> list[str]:
    lines = [f"⚠ {problem}" for problem in report["problems"]] or ["✓ All is well"]
    counts = ", ".join(f"{number:,} {name}" for name, number in report["decisions"].items())
    lines += ["", f"Decisions: {counts}", *room_lines(report), "", "Workers"]
    lines += [
        f"  {each['role']:10} {each['name']}, seen {age(each['seen_seconds_ago'])} ago"
        for each in report["workers"]
    ] or ["  none"]
    lines += ["", f"{'Queues':20} {'group':9} {'depth':>9} {'lag':>7} {'taken':>6} {'oldest':>7}"]
    for queue in report["queues"]:
        oldest = "-" if queue["oldest_seconds"] is None else age(queue["oldest_seconds"])
        lines.append(
            f"  {queue['stream']:18} {queue['group']:9} {queue['depth']:9,} {queue['lag']:7,} "
            f"{queue['in_progress']:6,} {oldest:>7}"
        )
    lines += ["", "Outbox" if report["outbox"] else "Outbox: empty"]
    for row in report["outbox"]:
        state = f"{row['owed']:,} to send"
        if row["last_sent_at"]:
            state += f", last sent {age_since(row['last_sent_at'])} ago"
        if row["failing_since"]:
            state += f", failing for {age_since(row['failing_since'])}"
        lines.append(f"  {row['contact']:18} {state}")
    lines += [
        f"  ✗ {each['decision_id']} to {each['channel']}:{each['to']}, "
        f"{counted(each['attempts'], 'attempt')}: {each['error']}"
        for each in report["failures"]
    ]
    if report["bridge"]:
        lines.append("Bridge")
    lines += [f"  {each['database']}: lag {each['lag']:,}" for each in report["bridge"]]
    lines.append(f"Dead letters: {report['dead_letters']:,}")
    return [*lines, "", *_activity_lines(report["activity"])]


def _activity_lines(day: ActivityJson) -> list[str]:
    def share(part: int, whole: int) -> str:
        return f"{part / whole:.0%} ({part:,} of {whole:,})" if whole else "-"

    asked = list(day["asked_by_hour"].values())
    # A sparkline with one bar for each hour, scaled to the busiest hour.
    plot = "".join("·▁▂▃▄▅▆▇█"[math.ceil(8 * count / max(*asked, 1))] for count in asked)
    answer_times = [
        f"{up_to(e['up_to_seconds'])}: {e['count']:,}" for e in day["time_to_answer"] if e["count"]
    ]
    return [
        "Last 24 hours",
        f"  Questions per hour  {plot}  {sum(asked):,} in all",
        f"  Time to answer      {', '.join(answer_times) or '-'}",
        f"  Automatically       {share(day['automatically'], day['answered'])}",
        f"  As recommended      {share(day['as_recommended'], day['with_recommendation'])}",
    ]
