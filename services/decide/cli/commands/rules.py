"""`decide rules`."""

from typing import Any

import click

from decide.cli import flags
from decide.cli.common import client, show
from decide.cli.output import standing_rules


@click.group()
def rules() -> None:
    """Allow or deny tool calls in advance."""


@rules.command(
    "add",
    epilog="""\b
Examples:
  decide rules add --tool Bash --prefix "npm test" --project shop --for 8h
  decide rules add --tool refund --args '{"amount": 5}' --project shop --agent 'support/*'
  decide rules add --tool Bash --prefix "npm publish" --project shop --deny""",
)
@click.option("--tool", required=True, metavar="NAME", help="The tool that is called.")
@click.option(
    "--prefix", metavar="WORDS", help="The words that its argument `command` starts with."
)
@flags.json_object("--args", "Or its arguments, exactly.")
@click.option("--project", required=True, help="The project in which it holds.")
@click.option("--agent", metavar="PATTERN", help="Only for these agents, like 'shop/*'.")
@flags.duration
@click.option("--deny", is_flag=True, help="Reject such calls. This outranks any rule that allows.")
@flags.as_json
def add_rule(as_json: bool, **rule: Any) -> None:
    """Make a rule. It also answers the calls that are waiting.

    No rule allows a destructive call, or one that its maker could not approve alone.
    """
    show(client().add_rule(**rule), as_json, standing_rules.made)


@rules.command("list")
@click.option("--project", help="Only this project's.")
@click.option("--all", "ended", is_flag=True, help="The last 200 that have ended too.")
@flags.as_json
def list_rules(project: str | None, ended: bool, as_json: bool) -> None:
    """List the rules in force, newest first."""
    show(client().list_rules(project=project, ended=ended), as_json, standing_rules.listing)


@rules.command("revoke")
@click.argument("rule_id", metavar="ID")
@flags.as_json
def revoke_rule(rule_id: str, as_json: bool) -> None:
    """End a rule, at once."""
    show(client().revoke_rule(rule_id), as_json, standing_rules.revoked)


@rules.command("suggest")
@flags.as_json
def suggest_rules(as_json: bool) -> None:
    """Propose rules for calls that people keep approving."""
    show(client().suggest_rules(), as_json, standing_rules.suggestions)
