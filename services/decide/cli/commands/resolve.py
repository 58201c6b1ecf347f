"""Commands of the one who answers."""

import sys
from collections.abc import Sequence
from typing import Any

import click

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
from decide.cli.output import changes, layouts
from decide.client import BadInput, Conflict, Decision
from decide.domain.model import options

choices_flag = click.option(
    "--choice", multiple=True, metavar="N|LABEL", help="An option's position or label."
)
own_words_flag = click.option("--answer", metavar="TEXT", help="None of the options, but this.")
rationale_flag = click.option("--rationale", default="", help="Why. The agent reads it.")
release_flag = click.option(
    "--release/--hold",
    default=None,
    help="Whether the work goes ahead. [default: not after a refusal or own words]",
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
        reply |= _picked(record, reply["rationale"], reply["release"])
    if record.status == "pending":
        require_presence(record, "answer")
        reply["release"] = said_of_the_work(
            record, reply["choice"], reply["answer"], reply["release"]
        )
    changes.changed(client().resolve(record.id, revision=record.revision, **reply), as_json)


def said_of_the_work(
    record: Decision, choices: Sequence[int | str], own_words: str | None, release: bool | None
) -> bool | None:
    """Asks a person at a terminal whether the work goes ahead, where their answer does not say."""
    if release is not None or not (record.blockers or record.meanings) or not at_terminal():
        return release
    labels = [option["label"] for option in record.options]
    chosen = [options.position(choice, labels) for choice in choices]
    meanings = {record.meanings[number - 1] for number in chosen if record.meanings}
    if "refuses" in meanings or (own_words is None and "unclear" not in meanings):
        return None
    work = ", ".join(record.blockers) or "the agent"
    return click.confirm(f"With this answer, may {work} go ahead?", False, err=True) or None


def _picked(record: Decision, rationale: str, release: bool | None) -> dict[str, Any]:
    from decide.client import picker

    if record.status != "pending":
        by = record.resolved_by or record.cancelled_by
        raise Conflict(f"{record.id} was already {record.status} by {by}: {record.answer or ''}")
    picked = picker.pick(
        [
            *layouts.details(record, hint=False, release=release),
            "",
            *layouts.how_to_overrule(record, release),
        ],
        [
            option | {"effect": layouts.effect(record, number, release)}
            for number, option in enumerate(record.options, 1)
        ],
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
    changes.changed(record, as_json, [asked if layouts.work(record, "held") else done])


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
        say(f"✓ Commented on {record.id}", *changes.notices(record, record.revision))
