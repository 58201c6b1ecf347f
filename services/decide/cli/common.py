"""What the commands share: the client, common flags, and the two output streams."""

import json
import re
import sys
from collections.abc import Callable
from functools import cache
from typing import IO, Any

import click

from decide.client import Client, DecideError, Decision, NotAllowed, Rows
from decide.client.identity import Identity
from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.text import CONTROLS, one_line, printable, shorten

# JSON escapes the first 32 control codes itself. A terminal obeys these too.
_LIVE_IN_JSON = re.compile(f"[{CONTROLS}]")

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
limit_flag = click.option(
    "--limit",
    type=click.IntRange(0),
    default=50,
    show_default=True,
    metavar="N",
    help="Show at most this many; 0 shows all.",
)


@cache
def client() -> Client:
    return Client(identity=Identity(runtime="cli", may_be_person=True))


def id_argument(status: str = "pending") -> Callable[[Any], Any]:
    def complete(_context: click.Context, _param: click.Parameter, typed: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        try:
            found = [each for each in client().list(status=status) if each.id.startswith(typed)]
        except DecideError:
            return []
        return [CompletionItem(each.id, help=shorten(each.question, 60)) for each in found]

    return click.argument("decision_id", metavar="ID", shell_complete=complete)


def say(*lines: str) -> None:
    print(printable("\n".join(lines)), flush=True)


def note(*lines: str) -> None:
    print(printable("\n".join(lines)), file=sys.stderr, flush=True)


def json_line(value: Any, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _LIVE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def say_json(value: Any) -> None:
    print(json_line(value, 2), flush=True)


def show(value: Any, as_json: bool, layout: Callable[[Any], list[str]]) -> None:
    if as_json:
        say_json(value)
    else:
        say(*layout(value))
    if isinstance(value, Rows) and value.more:
        of = f"of {value.total:,}" if value.total else "of more"
        note(f"Showing {len(value):,} {of}. Pass --limit 0 for all.")


def read_text(file: IO[bytes], what: str, limit: int = limits.CONTEXT_BYTES) -> str:
    from decide.settings import text_files

    # UTF-16 with CRLF takes up to four times the room of the same text as stored.
    if len(data := file.read(4 * limit + 1)) > 4 * limit:
        raise BadInput(f"{what} is larger than the limit of {limit // 1024} KiB. Make it shorter.")
    return text_files.as_text(data, what)


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def require_presence(record: Decision, to: str) -> None:
    """A script, or an agent that has lost its mark, must not approve with a stored credential."""
    unattended = not (sys.stdin and sys.stdin.isatty())
    if record.kind == "destructive" and client().transport.target().stored_person and unattended:
        raise NotAllowed(
            f"{record.id} is destructive ({one_line(record.never_auto or 'as asked')}), so your "
            f"stored credential may {to} it only at a terminal. Run this in one."
        )
