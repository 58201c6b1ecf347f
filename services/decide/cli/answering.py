"""Commands of the one who answers."""

import sys
from typing import Any

import click

from decide.cli import layouts, reporting
from decide.cli.common import (
    at_terminal,
    client,
    id_argument,
    json_flag,
    read_text,
    require_presence,
    say,
    say_json,
)
from decide.client import BadInput, Conflict, Decision


@click.command(
    epilog="""\b
Examples:
  decide resolve abc123 --choice 1 --rationale "Fits our scaling goals"
  decide resolve abc123 --answer "Neither: use the company's SSO\""""
)
@id_argument()
@click.option(
    "--choice", "choices", multiple=True, metavar="N|LABEL", help="A number is a position."
)
@click.option("--answer", metavar="TEXT", help="None of the options, but this.")
@click.option("--rationale", default="", help="Why. The agent reads it.")
@click.option(
    "--release/--hold",
    default=None,
    help="Whether the work goes ahead, for a destructive question asked without --approve.",
)
@json_flag
def resolve(decision_id: str, choices: tuple[str, ...], as_json: bool, **reply: Any) -> None:
    """Answer a pending question. The first answer wins.

    With neither --choice nor --answer, it offers a picker on a terminal.
    """
    record = client().get(decision_id)
    reply["choice"] = list(choices)
    picking = not choices and reply["answer"] is None
    if record.status == "pending":
        require_presence(record, "answer")
    if picking and not at_terminal():
        raise BadInput("Give --choice N, or --answer TEXT if none of the options fits.")
    if picking:
        reply |= _picked(record, reply["rationale"])
    undecided = record.kind == "destructive" and not record.approve and reply["release"] is None
    if undecided and (work := layouts.work(record, "blocking")) and at_terminal():
        reply["release"] = click.confirm(f"With this answer, may {work} go ahead?", False, err=True)
    reporting.changed(client().resolve(record.id, **reply), as_json)


def _picked(record: Decision, rationale: str) -> dict[str, Any]:
    from decide.client import picker

    if record.status != "pending":
        by = record.resolved_by or record.cancelled_by
        raise Conflict(f"{record.id} was already {record.status} by {by}: {record.answer or ''}")
    picked = picker.pick(
        [*layouts.details(record, hint=False), ""],
        record.options,
        careful=record.kind == "destructive",
        multiple=record.multiple,
        free_text=True,
    )
    if picked is None or (why := rationale or picker.text("Rationale (optional):")) is None:
        raise click.Abort
    return {"choice": picked.chosen, "answer": picked.text, "rationale": why}


@click.command()
@id_argument("all")
@json_flag
def release(decision_id: str, as_json: bool) -> None:
    """Let work go ahead that a "no" or a cancellation kept held."""
    require_presence(client().get(decision_id), "release")
    record = client().release(decision_id)
    reporting.changed(record, as_json, [f"✓ Released the work held by {record.id}"])


@click.command(context_settings={"ignore_unknown_options": True})
@id_argument("all")
@click.argument("text")
@json_flag
def comment(decision_id: str, text: str, as_json: bool) -> None:
    """Ask the agent something, or reply. A TEXT of - is read from stdin."""
    said = read_text(sys.stdin.buffer, "The comment") if text == "-" else text
    record = client().comment(decision_id, said)
    if as_json:
        say_json(record)
    else:
        say(f"✓ Commented on {record.id}", *reporting.notices(record, record.revision))
