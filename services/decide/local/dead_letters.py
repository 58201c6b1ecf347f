"""`decide dead-letters`. A dead letter is a queue entry that a worker could not use."""

from typing import Any

import click

from decide.cli import flags
from decide.cli.common import client, show
from decide.client import Rows
from decide.client.steps import fetch_pages, segment
from decide.domain.text import hanging, indented
from decide.domain.times import to_the_second
from decide.local.direct import goes_to_redis, on_redis

_PATH = "/v1/dead-letters"


@click.command("dead-letters")
@click.argument("verb", type=click.Choice(["list", "show", "retry", "discard"]), default="list")
@click.argument("letter_id", metavar="[ID]", required=False)
@flags.limit
@flags.as_json
def dead_letters(verb: str, letter_id: str | None, limit: int, as_json: bool) -> None:
    """List, show, retry or discard unusable entries."""
    if verb == "list":
        show(_fetch_letters(limit), as_json, _format_list)
    elif not letter_id:
        raise click.UsageError(f"Give the ID of the dead letter to {verb}.")
    elif verb == "show":
        show(_act_on_letter(verb, letter_id), as_json, _format_details)
    else:
        done = "✓ Sent again" if verb == "retry" else "✓ Discarded"
        show(_act_on_letter(verb, letter_id), as_json, lambda _: [done])


def _fetch_letters(limit: int) -> Rows[Any]:
    if not goes_to_redis():
        return client().run(fetch_pages(_PATH, limit))
    from decide.store.queues import dead_letters as store

    page = on_redis(lambda redis: store.page(redis, limit or 2**31, None))
    rows = Rows(page["items"])
    rows.more = bool(page["next_cursor"])
    rows.total = page["total"]
    return rows


def _act_on_letter(subcommand: str, letter_id: str) -> Any:
    """Shows, retries or discards one dead letter, and returns it."""
    if not goes_to_redis():
        method = {"show": "GET", "retry": "POST", "discard": "DELETE"}[subcommand]
        path = f"{_PATH}/{segment(letter_id)}"
        return client().call(method, f"{path}/retry" if subcommand == "retry" else path)
    from decide.store.queues import dead_letters as store

    if subcommand == "show":
        return on_redis(lambda redis: store.get(redis, letter_id))
    return on_redis(lambda redis: store.remove(redis, letter_id, retry=subcommand == "retry"))


def _format_summary(letter: Any) -> str:
    at = to_the_second(letter["at"])
    return f"{letter['id']}  {at}  {letter['stream']}\n  {hanging(letter['reason'], 2)}"


def _format_list(rows: Rows[Any]) -> list[str]:
    return [f"Dead letters ({len(rows):,})", *map(_format_summary, rows)]


def _format_details(letter: Any) -> list[str]:
    return [_format_summary(letter), "", indented(letter["json"], 2)]
