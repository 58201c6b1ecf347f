"""Operators' commands. With DECIDE_REDIS_URL they need no token, which is how the first is made."""

from __future__ import annotations

import math
import os
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import click

from decide.cli.common import client, json_flag, note, show
from decide.cli.output.layouts import since
from decide.client.identity import agent_mark
from decide.client.steps import segment
from decide.domain.errors import Unreachable
from decide.domain.model.names import ROLES
from decide.domain.text import counted
from decide.domain.times import age, to_the_second, up_to

if TYPE_CHECKING:
    from decide.domain.views.schemas import ActivityJson, StatusJson, TokenJson
    from decide.store.server.connection import Redis


def direct() -> bool:
    return bool(os.environ.get("DECIDE_REDIS_URL")) and not (
        os.environ.get("DECIDE_TOKEN") or agent_mark()
    )


def on_redis(action: Callable[[Redis], Awaitable[Any]], url: str | None = None) -> Any:
    import asyncio

    from decide.settings.environment import environment
    from decide.store.operations.upgrades import check_format
    from decide.store.server.connection import OUTAGES, connect

    async def connected() -> Any:
        async with connect(url or environment().redis()) as redis:
            await check_format(redis)
            return await action(redis)

    try:
        return asyncio.run(connected())
    except OUTAGES as error:
        raise Unreachable(f"Cannot use Redis ({error}). Check DECIDE_REDIS_URL.") from None


@click.command()
@click.option("--retry", is_flag=True, help="First try failed and waiting deliveries again.")
@click.option("--check", is_flag=True, help="Exit 1 if anything needs attention.")
@click.option(
    "--worker", metavar="ROLE", help="A health check: exit 1 unless one runs on this host."
)
@json_flag
def status(retry: bool, check: bool, worker: str | None, as_json: bool) -> int:
    """Show queues, workers and channels, and what needs attention."""
    if direct():
        from decide.store.notices import outbox
        from decide.store.operations import status as store_status

        retried = on_redis(outbox.retry) if retry else 0
        report: StatusJson = on_redis(store_status.report)
    else:
        retried = client().call("POST", "/v1/outbox/retry")["retried"] if retry else 0
        report = client().call("GET", "/v1/status")
    if retry:
        note(f"Trying again: {counted(retried, 'failed notice')}, and all that wait for a retry.")
    show(report, as_json, _status_lines)
    if worker:
        here = f"{worker}@{os.uname().nodename}:"
        return int(not any(each["name"].startswith(here) for each in report["workers"]))
    return int(check and not report["ok"])


def _status_lines(report: StatusJson) -> list[str]:
    lines = [f"⚠ {problem}" for problem in report["problems"]] or ["✓ All is well"]
    counts = ", ".join(f"{number:,} {name}" for name, number in report["decisions"].items())
    lines += ["", f"Decisions: {counts}", "", "Workers"]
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
        state = f"{row['owed']:,} owed"
        state += f", last sent {since(row['last_sent_at'])} ago" if row["last_sent_at"] else ""
        state += f", failing for {since(row['failing_since'])}" if row["failing_since"] else ""
        lines.append(f"  {row['contact']:18} {state}")
    lines += [
        f"  ✗ {each['decision_id']} to {each['channel']}:{each['to']}, "
        f"{counted(each['attempts'], 'attempt')}: {each['error']}"
        for each in report["failures"]
    ]
    lines += ["Bridge"] * bool(report["bridge"])
    lines += [f"  {each['database']}: lag {each['lag']:,}" for each in report["bridge"]]
    lines.append(f"Dead letters: {report['dead_letters']:,}")
    return [*lines, "", *_activity_lines(report["activity"])]


def _activity_lines(day: ActivityJson) -> list[str]:
    def share(part: int, whole: int) -> str:
        return f"{part / whole:.0%} ({part:,} of {whole:,})" if whole else "-"

    asked = list(day["asked_by_hour"].values())
    plot = "".join("·▁▂▃▄▅▆▇█"[math.ceil(8 * count / max(*asked, 1))] for count in asked)
    took = [
        f"{up_to(e['up_to_seconds'])}: {e['count']:,}" for e in day["time_to_answer"] if e["count"]
    ]
    return [
        "Last 24 hours",
        f"  Questions per hour  {plot}  {sum(asked):,} in all",
        f"  Time to answer      {', '.join(took) or '-'}",
        f"  Automatically       {share(day['automatically'], day['answered'])}",
        f"  As recommended      {share(day['as_recommended'], day['with_recommendation'])}",
    ]


@click.group()
def token() -> None:
    """Create, list and revoke tokens."""


@token.command("create")
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(ROLES, False))
@click.option(
    "--pattern",
    help="Whom an agent's token speaks for, like 'gastown/*'. [default: NAME, NAME/*]",
)
@click.option("--add", is_flag=True, help="Give NAME a further token, as when rotating.")
@json_flag
def create_token(as_json: bool, **new: Any) -> None:
    """Make a token. It is shown this once."""
    if direct():
        from decide.store.access import credentials

        made = on_redis(lambda redis: credentials.create(redis, **new))
    else:
        made = client().call("POST", "/v1/tokens", new)
    show(made, as_json, lambda _: [made["token"]])
    note(f"That is the token of {made['name']} ({made['role']}). It cannot be shown again.")


@token.command("list")
@json_flag
def list_tokens(as_json: bool) -> None:
    """List who holds a token."""
    if direct():
        from decide.store.access import credentials

        found = on_redis(credentials.listed)
    else:
        found = client().call("GET", "/v1/tokens")
    show(found, as_json, _token_lines)


@token.command("revoke")
@click.argument("name")
@click.option("--keep-newest", is_flag=True, help="Finish a rotation: revoke all but the last.")
@json_flag
def revoke_token(name: str, keep_newest: bool, as_json: bool) -> None:
    """Revoke every credential of a name, at once."""
    if direct():
        from decide.store.access import credentials

        gone = on_redis(lambda redis: credentials.revoke(redis, name, keep_newest))
    else:
        gone = client().call(
            "DELETE", f"/v1/tokens/{segment(name, 'name')}", keep_newest=keep_newest
        )
    show(gone, as_json, lambda rows: [f"✓ Revoked {len(rows)}", *_token_lines(rows)])


def _token_lines(rows: list[TokenJson]) -> list[str]:
    return [
        f"{each['name']:24} {each['role']:7} {each['use']:10} {to_the_second(each['created_at'])}"
        + (f"  speaks for {each['pattern']}" if each["pattern"] else "")
        for each in rows
    ]
