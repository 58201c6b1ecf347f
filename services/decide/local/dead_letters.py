"""`decide dead-letters`."""

from typing import Any

import click

from decide.cli.common import client, json_flag, limit_flag, show
from decide.client.steps import Rows, pages, segment
from decide.domain.text import hanging, indented
from decide.domain.times import to_the_second
from decide.local.status import direct, on_redis

_PATH = "/v1/dead-letters"


@click.command("dead-letters")
@click.argument("verb", type=click.Choice(["list", "show", "retry", "discard"]), default="list")
@click.argument("letter_id", metavar="[ID]", required=False)
@limit_flag
@json_flag
def dead_letters(verb: str, letter_id: str | None, limit: int, as_json: bool) -> None:
    """List, show, retry or discard unusable entries."""
    if verb == "list":
        show(_listed(limit), as_json, _listing)
    elif not letter_id:
        raise click.UsageError(f"Give the ID of the dead letter to {verb}.")
    else:
        done = {"retry": "✓ Sent again", "discard": "✓ Discarded"}.get(verb)
        show(_one(verb, letter_id), as_json, lambda e: [done] if done else _whole(e))


def _listed(limit: int) -> Rows[Any]:
    if not direct():
        return client().run(pages(_PATH, limit))
    from decide.store.queues import dead_letters as store

    page = on_redis(lambda redis: store.page(redis, limit or 2**31, None))
    rows = Rows(page["items"])
    rows.more, rows.total = bool(page["next_cursor"]), page["total"]
    return rows


def _one(verb: str, letter_id: str) -> Any:
    if not direct():
        method = {"show": "GET", "retry": "POST", "discard": "DELETE"}[verb]
        return client().call(method, f"{_PATH}/{segment(letter_id)}" + "/retry" * (verb == "retry"))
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
