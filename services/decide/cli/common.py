"""What the commands share: the client, the two output streams, and reading a file."""

import json
import re
import sys
from collections.abc import Callable
from functools import cache
from typing import IO, Any

from decide.client import Cancelled, Client, Decision, Rows
from decide.client.approvals import why_it_may_not_run
from decide.client.identity import Identity
from decide.domain import json_values, limits
from decide.domain.errors import BadInput
from decide.domain.text import CONTROLS, printable

# JSON escapes only the first 32 control codes, and a terminal obeys others too.
_CONTROL_CHARACTER = re.compile(f"[{CONTROLS}]")


@cache
def client() -> Client:
    return Client(identity=Identity(runtime="cli", may_be_person=True))


def say(*lines: str) -> None:
    """Prints a result on stdout, with terminal control codes made harmless."""
    print(printable("\n".join(lines)), flush=True)


def note(*lines: str) -> None:
    """Prints a remark on stderr, with terminal control codes made harmless."""
    print(printable("\n".join(lines)), file=sys.stderr, flush=True)


def json_line(value: Any, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _CONTROL_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say_json(value: Any) -> None:
    print(json_line(value, 2), flush=True)


def show(value: Any, as_json: bool, layout: Callable[[Any], list[str]]) -> None:
    """Prints a value as JSON or in its layout, and says so if it is a list that was cut."""
    if as_json:
        say_json(value)
    else:
        say(*layout(value))
    if isinstance(value, Rows) and value.more:
        of = f"of {value.total:,}" if value.total else "of more"
        note(f"Showing {len(value):,} {of}. Pass --limit 0 for all.")


def must_be_runnable(record: Decision, *, reads_args: bool) -> None:
    """Raises `Cancelled` if a tool call was approved, but the script must still not run it.

    That includes a call whose arguments were edited, unless the script reads them (`reads_args`).
    """
    if not (record.action and record.approved):
        return
    if why_not := why_it_may_not_run(record):
        raise Cancelled(why_not)
    if not (reads_args or json_values.same(record.args, record.action["args"])):
        raise Cancelled(
            "It was approved with other arguments, so do not run it as it was asked. To read "
            f"them: decide wait {record.id} --json"
        )


def read_text(file: IO[bytes], what: str, limit: int = limits.CONTEXT_BYTES) -> str:
    from decide.settings import text_files

    # UTF-16 with CRLF takes up to four times the room of the same text as stored.
    if len(data := file.read(4 * limit + 1)) > 4 * limit:
        raise BadInput(f"{what} is larger than the limit of {limit // 1024} KiB. Make it shorter.")
    return text_files.as_text(data, what)
