"""Commands for decisions in conversations."""

import gc
import os
import sys
from pathlib import Path
from typing import IO, Any

import click

from decide.cli import flags
from decide.cli.common import client, note, say, say_json, show
from decide.client import place
from decide.client.operations import save_tracked
from decide.client.steps import about
from decide.domain import limits
from decide.domain.text import counted
from decide.domain.views import checkpoints

_verbose = click.option("--verbose", is_flag=True, help="List superseded decisions too.")
_WORTH_A_BAR = 1 << 21


@click.command()
@click.argument("file", type=click.File("rb"))
@_verbose
@click.option("--save", is_flag=True, help="Add them to the service's log.")
@flags.project
@flags.as_json
def track(file: IO[bytes], verbose: bool, save: bool, project: str | None, as_json: bool) -> None:
    """Find the decisions in a transcript. A FILE of - is stdin."""
    from decide.tracking import tracker
    from decide.tracking.transcripts import reader

    name, size = Path(file.name).name.strip("<>"), os.fstat(file.fileno()).st_size
    if size > limits.TRANSCRIPT_BYTES:
        raise reader.too_large(name)
    hidden = size < _WORTH_A_BAR or not sys.stderr.isatty()
    bar: Any
    torn: list[int] = []
    gc.disable()  # The findings hold no cycles, and scanning them takes a fifth of the time.
    with click.progressbar(length=size, label="Reading", file=sys.stderr, hidden=hidden) as bar:
        found = tracker.follow(reader.messages(file, name, bar.update, torn.append))
    if torn:
        note(
            f"Passed over {counted(len(torn), 'line')} of broken JSON, the first at line {torn[0]}."
        )
    if save:
        saved = client().run(save_tracked(found, name, project or place.here().get("project")))
        found = [each for each in found if saved[each["id"]]["status"] != "cancelled"]
        for each in found:
            each["state"] = "CURRENT" if saved[each["id"]]["status"] == "resolved" else "SUPERSEDED"
            each["supersedes"] = each["supersedes"] and saved[each["supersedes"]]["id"]
            each["superseded_by"] = each["superseded_by"] and saved[each["superseded_by"]]["id"]
            each["id"] = saved[each["id"]]["id"]
        note(f"Saved {counted(sum(each['new'] for each in saved.values()), 'new decision')}.")
    if as_json:
        say_json({"decisions": found})
    else:
        say(*checkpoints.as_markdown(found, verbose=verbose))


@click.command()
@flags.decision_id("all")
@click.argument("state", type=click.Choice(["current", "superseded", "not-a-decision"], False))
@flags.as_json
def mark(decision_id: str, state: str, as_json: bool) -> None:
    """Correct a tracked decision."""
    record = client().call("POST", about(decision_id, "mark"), {"state": state})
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
