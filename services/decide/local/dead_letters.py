"""`decide dead-letters`. A dead letter is a queue entry that a worker could not use."""

from typing import Any

import click

from decide.cli import flags
from decide.cli.common import client, show
from decide.client import Rows
from decide.client.steps import pages, segment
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
        show(_listed(limit), as_json, _listing)
    elif not letter_id:
        raise click.UsageError(f"Give the ID of the dead letter to {verb}.")
    elif verb == "show":
        show(_one(verb, letter_id), as_json, _whole)
    else:
        done = "✓ Sent again" if verb == "retry" else "✓ Discarded"
        show(_one(verb, letter_id), as_json, lambda _: [done])


def _listed(limit: int) -> Rows[Any]:
    if not goes_to_redis():
        return client().run(pages(_PATH, limit))
    from decide.store.queues import dead_letters as store

    page = on_redis(lambda redis: store.page(redis, limit or 2**31, None))
    rows = Rows(page["items"])
    rows.more = bool(page["next_cursor"])
    rows.total = page["total"]
    return rows


def _one(verb: str, letter_id: str) -> Any:
    """Shows, retries or discards one dead letter, and returns it."""
    if not goes_to_redis():
        method = {"show": "GET", "retry": "POST", "discard": "DELETE"}[verb]
        path = f"{_PATH}/{segment(letter_id)}"
        return client().call(method, f"{path}/retry" if verb == "retry" else path)
    from decide.store.queues import dead_letters as store

    if verb == "show":
        return on_redis(lambda redis: store.get(redis, letter_id))
    return on_redis(lambda redis: store.remove(redis, letter_id, retry=verb == "retry"))


def _line(letter: Any) -> str:
    at = to_the_second(letter["at"])
    return f"{letter['id']}  {at}  {letter['stream']}\n  {hanging(letter['reason'], 2)}"


def _listing(rows: Rows[Any]) -> list[str]:
    return [f"Dead letters ({len(rows):,})", *map(_line, rows)]


def _whole(letter: Any) -> list[str]:
    return [_line(letter), "", indented(letter["json"], 2)]
