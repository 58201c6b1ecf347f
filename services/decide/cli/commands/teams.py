"""`decide vote`, `assign`, `reverse` and `templates`."""

from functools import partial
from typing import Any

import click

from decide.cli import flags
from decide.cli.common import client, note, say, say_json, show
from decide.cli.output import changes, layouts
from decide.cli.terminal import (
    at_terminal,
    release_or_ask,
    send_confirming_edit,
)
from decide.client.steps import decision_path
from decide.domain.text import one_line


@click.command()
@flags.decision_id()
@click.option("--choice", metavar="N|LABEL", help="An option's position or label.")
@click.option("--answer", metavar="TEXT", help="On an input: the value that you vote for.")
@flags.edited_args
@flags.rationale
@flags.release
@flags.as_json
def vote(decision_id: str, as_json: bool, **ballot: Any) -> None:
    """Cast your vote, or change it while the question is open."""
    record = client().get(decision_id)
    if ballot["choice"] is not None:
        ballot["release"] = release_or_ask(record, [ballot["choice"]], None, ballot["release"])
    send = partial(client().vote, record.id, revision=record.revision, **ballot)
    record = send_confirming_edit(send)
    if record.status == "pending" and record.votes:
        show(record, as_json, layouts.voted)
    else:
        changes.print_change(record, as_json)


@click.command()
@flags.decision_id()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@flags.as_json
def assign(decision_id: str, names: tuple[str, ...], as_json: bool) -> None:
    """Hand a question over to people or a group."""
    record = client().assign(decision_id, names)
    headline = f"✓ Assigned {record.id} to {', '.join(record.assignees)}"
    changes.print_change(record, as_json, [headline])
    changes.warn_of_unknown_names(record)


@click.command()
@flags.decision_id("resolved")
@flags.choices
@flags.own_words
@flags.edited_args
@flags.rationale
@flags.release
@click.option("--dry-run", is_flag=True, help="Only show what relied on the answer.")
@click.option("--yes", is_flag=True, help="On a terminal, do not ask first.")
@flags.as_json
def reverse(decision_id: str, dry_run: bool, yes: bool, as_json: bool, **reply: Any) -> None:
    """Replace an answer, and tell all who relied on it."""
    old = client().get(decision_id)
    impact = client().call("GET", decision_path(old.id, "impact"))
    if dry_run:
        show(impact, as_json, lambda _: layouts.impact(old, impact))
        return
    tell = note if as_json else say
    tell(*layouts.impact(old, impact), "")
    if any(impact.values()) and at_terminal() and not yes:
        click.confirm("Reverse it?", abort=True, err=True)
    reply["release"] = release_or_ask(old, reply["choice"], reply["answer"], reply["release"])
    new = send_confirming_edit(partial(client().reverse, old.id, **reply))
    if new.status != "pending":
        changes.print_change(new, as_json, [*layouts.settled(new), f"  Supersedes: {old.id}"])
    elif as_json:
        say_json(new)
    else:
        say(f"📋 Reversal proposed: {new.id}. {old.id} stands until it is agreed.")
        say(*layouts.format_fields({"Assigned to": ", ".join(new.assignees)}), *layouts.votes(new))


@click.command()
@flags.as_json
def templates(as_json: bool) -> None:
    """List the templates for `request --template`."""

    def lines(template: dict[str, Any]) -> list[str]:
        flags = [
            f"--var {name}=..." if default is None else f"[--var {name}={default}]"
            for name, default in template["variables"].items()
        ]
        summary = template.get("description") or template.get("question") or ""
        return [one_line(" ".join([template["name"], *flags])), f"  {one_line(str(summary))}"]

    listed = client().call("GET", "/v1/templates")
    show(listed, as_json, lambda _: [line for each in listed for line in lines(each)])
