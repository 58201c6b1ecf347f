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

choices_flag = click.option(
    "--choice", multiple=True, metavar="N|LABEL", help="A number is a position."
)
own_words_flag = click.option("--answer", metavar="TEXT", help="None of the options, but this.")
rationale_flag = click.option("--rationale", default="", help="Why. The agent reads it.")
release_flag = click.option(
    "--release/--hold",
    default=None,
    help="Whether the work goes ahead, for a destructive question asked without --approve.",
)


@click.command(
    epilog="""\b
Examples:
  decide resolve abc123 --choice 1 --rationale "Fits our scaling goals"
  decide resolve abc123 --answer "Neither: use the company's SSO\""""
)
@id_argument()
@choices_flag
@own_words_flag
@rationale_flag
@release_flag
@click.option("--break-tie", is_flag=True, help="As an admin, settle a deadlocked vote.")
@json_flag
def resolve(decision_id: str, as_json: bool, **reply: Any) -> None:
    """Answer a pending question. The first answer wins.

    With neither --choice nor --answer, it offers a picker on a terminal.
    """
    record = client().get(decision_id)
    if not reply["choice"] and reply["answer"] is None:
        if not at_terminal():
            raise BadInput("Give --choice N, or --answer TEXT if none of the options fits.")
        reply |= _picked(record, reply["rationale"])
    if record.status == "pending":
        reply["release"] = checked_with_person(record, "answer", reply["release"])
    reporting.changed(client().resolve(record.id, **reply), as_json)


def checked_with_person(record: Decision, to: str, release: bool | None) -> bool | None:
    """For a destructive question: that someone is here, and whether its work goes ahead."""
    require_presence(record, to)
    undecided = record.kind == "destructive" and not record.approve and release is None
    if undecided and record.blockers and at_terminal():
        work = ", ".join(record.blockers)
        return click.confirm(f"With this answer, may {work} go ahead?", False, err=True)
    return release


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
    done = f"✓ Released the work held by {record.id}"
    asked = f"✓ Noted. It takes {record.quorum} people to release the work held by {record.id}"
    reporting.changed(record, as_json, [asked if layouts.held(record) else done])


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
