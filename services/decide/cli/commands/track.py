"""`decide track`, `mark` and `checkpoint`: find, correct and list decisions from transcripts.

A reader is what finds the decisions: a model, or the offline rules. A model is sent the transcript
in chunks, called windows.
"""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from decide.cli import flags
from decide.cli.common import client, note, say, say_json, show
from decide.client import place
from decide.client.identity import runtime_mark
from decide.client.prompts import person_at_terminal
from decide.client.steps import decision_path, seconds
from decide.domain import limits
from decide.domain.text import counted
from decide.domain.views import checkpoints

if TYPE_CHECKING:
    from decide.tracking.model_reader.readers import Reader
    from decide.tracking.model_reader.reading import Reading
    from decide.tracking.transcripts.files import Transcript
    from decide.tracking.transcripts.messages import Message

_verbose = click.option("--verbose", is_flag=True, help="List superseded decisions too.")
_PROGRESS_BAR_MIN_BYTES = 2 * 1024 * 1024


@click.command()
@click.argument("file", type=click.File("rb"))
@flags.reader
@click.option(
    "--reader-command",
    metavar="CMD",
    help="A shell command that reads: the prompt on its stdin, the reply on its stdout.",
)
@click.option(
    "--reader-timeout",
    metavar="DURATION",
    help="How long a model may take over one window.  [default: 3m]",
)
@click.option("--afresh", is_flag=True, help="Have the model read again what it has read before.")
@_verbose
@click.option("--save", is_flag=True, help="Add them to the service's log.")
@flags.project
@flags.as_json
def track(
    file: IO[bytes],
    reader: str | None,
    reader_command: str | None,
    reader_timeout: str | None,
    afresh: bool,
    verbose: bool,
    save: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Find the decisions in a transcript. A FILE of - is stdin.

    With no reader, rules read it offline. At a terminal you are offered claude or codex, once.
    A reader that you choose is remembered.
    """
    from decide.client import tracked
    from decide.tracking.finders import offline
    from decide.tracking.model_reader import readers
    from decide.tracking.transcripts import files

    named = readers.named(reader, reader_command)
    chosen = named or readers.chosen()
    timeout = seconds(reader_timeout) if reader_timeout else None
    name = Path(file.name).name.strip("<>")
    size = os.fstat(file.fileno()).st_size
    if size > limits.TRANSCRIPT_BYTES:
        raise files.too_large(name)
    if save:
        client().transport.target()  # Fail before the slow read if no service is configured.
    chosen = chosen or _offer_reader(may_ask=not as_json)
    transcript = files.Transcript(name, None if file.name == "<stdin>" else Path(file.name))
    messages = _read_with_progress(transcript, file, size)
    result: dict[str, Any] = {}
    if chosen == readers.OFFLINE:
        gc.disable()  # The findings hold no cycles, and scanning them takes a fifth of the time.
        decisions = offline.read(messages)
        remarks = []
        _remember_reader(named)
    else:
        reading = _read_with_model(messages, chosen, named, timeout, afresh)
        decisions = reading.decisions
        remarks = reading.remarks()
        result["dropped"] = reading.dropped
    for remark in (*transcript.remarks(), *remarks):
        note(remark)
    if save:
        decisions, new, changed = tracked.save(
            client(), decisions, transcript, project or place.here().get("project")
        )
        also = f", and changed {changed:,} saved before" if changed else ""
        note(f"Saved {counted(new, 'new decision')}{also}.")
        if any(not each["certain"] and each["state"] == "CURRENT" for each in decisions):
            note("Confirm a guess on the inbox's Tracked page, or with: decide mark ID current")
    if as_json:
        say_json({"decisions": decisions, **result})
    else:
        say(*checkpoints.with_guesses(decisions, verbose=verbose, ids=save))
        if not decisions and result.get("dropped", {}).get("finds"):
            say("", "*The reader's finds failed the check. To have it read again: --afresh*")


def _offer_reader(*, may_ask: bool) -> "Reader":
    """Offers a person the program that is installed, and remembers the answer. Else offline."""
    from decide.tracking.model_reader import readers

    program = readers.installed_program()
    if not (program and may_ask and person_at_terminal()):
        return readers.OFFLINE
    reader = readers.offer(program, partial(click.confirm, err=True))
    _remember_reader(reader)
    if reader == readers.OFFLINE:
        note(f"To change that, pass --reader {program}.")
    return reader


def _read_with_progress(
    transcript: "Transcript", file: IO[bytes], size: int
) -> Iterator["Message"]:
    hidden = size < _PROGRESS_BAR_MIN_BYTES or not sys.stderr.isatty()
    bar: Any
    with click.progressbar(length=size, label="Reading", file=sys.stderr, hidden=hidden) as bar:
        yield from transcript.messages(file, bar.update)


def _read_with_model(
    messages: Iterator["Message"],
    reader: "Reader",
    named: "Reader | None",
    timeout: float | None,
    afresh: bool,
) -> "Reading":
    from decide.tracking import cache
    from decide.tracking.model_reader.reading import Reading

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)  # So the model's subprocess is ended too.
    with cache.opened() as replies:
        reading = Reading(messages, reader, replies, afresh=afresh)
        if sizes := reading.windows_left():
            note(
                f"Sending {counted(sum(sizes), 'character')} of prose to {reader.shown}, "
                f"in {counted(len(sizes), 'window')}."
            )
        hidden = not (sizes and sys.stderr.isatty())
        steps = reading.go_on(timeout)
        try:
            with click.progressbar(
                steps, len(sizes), "Windows", show_pos=True, file=sys.stderr, hidden=hidden
            ) as bar:
                for _ in bar:
                    pass
        finally:
            if reading.has_had_a_reply:  # A reader that has never worked is not remembered.
                _remember_reader(named)
    return reading


def _remember_reader(named: "Reader | None") -> None:
    from decide.tracking.model_reader import readers

    if named and named != readers.remembered():
        note(readers.remember(named, agent_mark=runtime_mark()))


@click.command()
@flags.decision_id("all")
@click.argument("state", type=click.Choice(["current", "superseded", "not-a-decision"], False))
@click.option("--content", help="The decision, in better words.")
@click.option("--rationale", help="Its reason, in place of the one that was found.")
@flags.as_json
def mark(decision_id: str, state: str, as_json: bool, **wording: str | None) -> None:
    """Confirm or correct a tracked decision."""
    record = client().call("POST", decision_path(decision_id, "mark"), {"state": state, **wording})
    show(record, as_json, lambda _: [f"✓ Marked {record['id']} as {state}"])


@click.command()
@_verbose
@flags.project
@click.option("--all", "everywhere", is_flag=True, help="Of every project.")
@flags.as_json
def checkpoint(verbose: bool, project: str | None, everywhere: bool, as_json: bool) -> None:
    """Print the project's current decisions. Tracked ones count too."""
    project = None if everywhere else project or place.here().get("project")
    rows = reversed(client().list(status="all", project=project, routine=False, limit=0))
    entries = [checkpoints.entry(each) for each in rows if checkpoints.decided_something(each)]
    show(
        {"decisions": entries}, as_json, lambda _: checkpoints.as_markdown(entries, verbose=verbose)
    )
