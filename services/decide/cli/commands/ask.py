"""`decide ask`. It acts as an agent, even when a person starts it."""

from typing import IO, Any

import click

from decide.cli import flags
from decide.cli.common import say, say_json
from decide.client import Cancelled, Client
from decide.client.identity import Identity
from decide.client.operations import held_despite_a_yes
from decide.domain.model.kinds import KINDS


@click.command(
    epilog="""\b
Example:
  place=$(decide ask --question "Where should this plan execute?" \\
    --options "Worktree,Main tree" --default "Main tree" --kind configuration)"""
)
@click.option("--question", required=True, help="What has to be decided.")
@flags.option
@flags.options
@flags.context
@flags.context_file
@click.option("--default", metavar="LABEL", help="Chosen with nobody to ask, if that is safe.")
@click.option("--kind", type=click.Choice(KINDS, False), help="[default: confirmation]")
@flags.low_risk
@flags.approve
@flags.urgency
@flags.key
@click.option("--blocking/--no-blocking", default=True, help="--no-blocking takes the default now.")
@flags.timeout
@flags.as_json
def ask(
    options: tuple[str, ...],
    short_list: str | None,
    context: str | None,
    context_file: IO[bytes] | None,
    as_json: bool,
    **fields: Any,
) -> int:
    """Get an answer: by prompt, safe default or a person.

    It prints a "no" and exits 0, unless --approve is given. For a gate in a script, use `confirm`.
    """
    with Client(identity=Identity(runtime="cli")) as agent:
        record = agent.decide(
            options=flags.merge_options(options, short_list),
            context=flags.read_context(context, context_file),
            **fields,
        )
    if as_json:
        say_json(record)
    else:
        say(record.answer or "")
    # `approve` lists the options that count as a yes. Without it, a "no" still exits 0.
    refused = bool(record.approve) and not record.approved
    return Cancelled.exit_code if refused or held_despite_a_yes(record) else 0
