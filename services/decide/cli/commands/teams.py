"""Commands for deciding together, and for thinking again."""

from typing import Any

import click

from decide.cli.commands import resolve
from decide.cli.common import (
    at_terminal,
    client,
    id_argument,
    json_flag,
    note,
    require_presence,
    say,
    say_json,
    show,
)
from decide.cli.output import changes, layouts
from decide.client.steps import about
from decide.domain.text import one_line


@click.command()
@id_argument()
@click.option("--choice", required=True, metavar="N|LABEL", help="An option's position or label.")
@resolve.rationale_flag
@resolve.release_flag
@json_flag
def vote(decision_id: str, as_json: bool, **ballot: Any) -> None:
    """Cast your vote, or change it while the question is open."""
    record = client().get(decision_id)
    require_presence(record, "vote on")
    ballot["release"] = resolve.said_of_the_work(
        record, [ballot["choice"]], None, ballot["release"]
    )
    record = client().vote(record.id, revision=record.revision, **ballot)
    if record.status == "pending":
        show(record, as_json, lambda _: [f"✓ Voted on {record.id}", *layouts.votes(record)])
    else:
        changes.changed(record, as_json)


@click.command()
@id_argument()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@json_flag
def assign(decision_id: str, names: tuple[str, ...], as_json: bool) -> None:
    """Hand a question over to people or a group."""
    record = client().assign(decision_id, names)
    headline = f"✓ Assigned {record.id} to {', '.join(record.assignees)}"
    changes.changed(record, as_json, [headline])
    changes.warn_of_strangers(record)


@click.command()
@id_argument("resolved")
@resolve.choices_flag
@resolve.own_words_flag
@resolve.rationale_flag
@resolve.release_flag
@click.option("--dry-run", is_flag=True, help="Only show what relied on the answer.")
@click.option("--yes", is_flag=True, help="On a terminal, do not ask first.")
@json_flag
def reverse(decision_id: str, dry_run: bool, yes: bool, as_json: bool, **reply: Any) -> None:
    """Replace an answer, and tell all who relied on it."""
    old = client().get(decision_id)
    impact = client().call("GET", about(old.id, "impact"))
    if dry_run:
        show(impact, as_json, lambda _: layouts.impact(old, impact))
        return
    (note if as_json else say)(*layouts.impact(old, impact), "")
    if any(impact.values()) and at_terminal() and not yes:
        click.confirm("Reverse it?", abort=True, err=True)
    require_presence(old, "reverse")
    reply["release"] = resolve.said_of_the_work(
        old, reply["choice"], reply["answer"], reply["release"]
    )
    new = client().reverse(old.id, **reply)
    if new.status != "pending":
        changes.changed(new, as_json, [*layouts.settled(new), f"  Supersedes: {old.id}"])
    elif as_json:
        say_json(new)
    else:
        say(f"📋 Reversal proposed: {new.id}. {old.id} stands until it is agreed.")
        say(*layouts.facts({"Assigned to": ", ".join(new.assignees)}), *layouts.votes(new))


@click.command()
@json_flag
def templates(as_json: bool) -> None:
    """List the templates for `request --template`."""

    def lines(template: dict[str, Any]) -> list[str]:
        flags = [
            f"--var {name}=..." if default is None else f"[--var {name}={default}]"
            for name, default in template["variables"].items()
        ]
        summary = template.get("description") or template.get("question")
        return [one_line(" ".join([template["name"], *flags])), f"  {one_line(str(summary))}"]

    found = client().call("GET", "/v1/templates")
    show(found, as_json, lambda _: [line for each in found for line in lines(each)])
