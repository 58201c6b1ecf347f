"""Confirmations that the answering commands ask for at a terminal."""

import sys
from collections.abc import Callable, Sequence

import click

from decide.client import Decision
from decide.domain.errors import Unconfirmed
from decide.domain.model import options
from decide.domain.text import one_line


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def send_confirming_edit(send: Callable[..., Decision]) -> Decision:
    """Sends an answer. At a terminal, asks first if edited arguments make the call destructive."""
    try:
        return send(unless_destructive=at_terminal())
    except Unconfirmed as refusal:
        click.confirm(f"{one_line(str(refusal))} Do you mean it?", abort=True, err=True)
        return send()


def release_or_ask(
    record: Decision, choices: Sequence[int | str], own_words: str | None, release: bool | None
) -> bool | None:
    """Returns --release/--hold, or asks if it is unclear whether the answer lets the work go ahead.

    None leaves the choice to the service. `own_words` is a free-text answer.
    """
    if release is not None or record.input is not None or not at_terminal():
        return release
    labels = [option["label"] for option in record.options]
    previews = [record.previews["options"][options.position(each, labels) - 1] for each in choices]
    if own_words is not None and record.previews["own_words"]:
        previews.append(record.previews["own_words"])
    verdicts = {each["verdict"] for each in previews if each["affects"]}
    if "holds" in verdicts or "unclear" not in verdicts:
        return None
    work = ", ".join(record.blockers) or "the agent"
    return click.confirm(f"With this answer, may {work} go ahead?", False, err=True) or None
