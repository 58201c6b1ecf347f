"""What the commands that answer check with, or ask of, the person at the terminal."""

import sys
from collections.abc import Callable, Sequence

import click

from decide.cli.common import client
from decide.client import Decision, NotAllowed
from decide.domain.errors import Unconfirmed
from decide.domain.model import options
from decide.domain.text import one_line


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def require_presence(record: Decision, to: str) -> None:
    """Refuses to act on a destructive question with a stored credential, unless at a terminal.

    Otherwise a script, or an agent that nothing marks as one, could approve in a person's name.
    """
    unattended = not (sys.stdin and sys.stdin.isatty())
    if record.kind == "destructive" and client().transport.target().stored_person and unattended:
        raise NotAllowed(
            f"{record.id} is destructive ({one_line(record.never_auto or 'as asked')}), so your "
            f"stored credential may {to} it only at a terminal. Run this in one."
        )


def with_any_edit_confirmed(send: Callable[..., Decision]) -> Decision:
    """Sends an answer. An edit that makes its action destructive needs the person to be there."""
    try:
        return send(unless_destructive=at_terminal() or client().transport.target().stored_person)
    except Unconfirmed as refusal:
        if not at_terminal():
            raise
        click.confirm(f"{one_line(str(refusal))} Do you mean it?", abort=True, err=True)
        return send()


def release_or_ask(
    record: Decision, choices: Sequence[int | str], own_words: str | None, release: bool | None
) -> bool | None:
    """The --release flag. Where the answer leaves open whether the work goes ahead, this asks."""
    if record.action or record.input is not None:
        return release
    if release is not None or not (record.blockers or record.meanings) or not at_terminal():
        return release
    labels = [option["label"] for option in record.options]
    chosen = [options.position(choice, labels) for choice in choices]
    meanings = {record.meanings[number - 1] for number in chosen if record.meanings}
    if "refuses" in meanings or (own_words is None and "unclear" not in meanings):
        return None
    work = ", ".join(record.blockers) or "the agent"
    return click.confirm(f"With this answer, may {work} go ahead?", False, err=True) or None
