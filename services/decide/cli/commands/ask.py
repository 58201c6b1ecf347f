"""`decide ask` and `decide confirm`. They act as an agent, even when a person starts them."""

import secrets
import signal
from typing import IO, Any

import click

from decide.cli import flags
from decide.cli.common import note, say, say_json
from decide.client import Cancelled, Client, Conflict, DecideError, Decision, NoAnswer
from decide.client.identity import Identity
from decide.client.operations import held_despite_a_yes
from decide.domain.model.kinds import KINDS

_YES, _NO = "Yes", "No"


def _agent() -> Client:
    return Client(identity=Identity(runtime="cli"))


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
    record = _agent().decide(
        options=flags.all_options(options, short_list),
        context=flags.whole_context(context, context_file),
        **fields,
    )
    if as_json:
        say_json(record)
    else:
        say(record.answer or "")
    refused = bool(record.approve) and not record.approved
    return Cancelled.exit_code if refused or held_despite_a_yes(record) else 0


@click.command(epilog='\b\nExample:\n  decide confirm "Drop the staging tables?" && ./drop.sh')
@click.argument("question")
@flags.context
@flags.context_file
@flags.urgency
@flags.timeout
@flags.as_json
def confirm(
    context: str | None, context_file: IO[bytes] | None, as_json: bool, **fields: Any
) -> None:
    """A gate for scripts: exits 0 only on a person's yes.

    Any other answer exits 8. At the timeout it withdraws the question and exits 7.
    """
    fields |= {"options": [_YES, _NO], "kind": "destructive", "approve": 1}
    # A key of its own: one yes must not open the gate for two runs.
    fields |= {"context": flags.whole_context(context, context_file), "key": secrets.token_hex(12)}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    agent = _agent()
    try:
        record = agent.decide(**fields)
    except NoAnswer as error:
        record = _withdrawn(agent, error)
    except KeyboardInterrupt:
        _withdraw_open(agent, fields["key"])
        raise
    if as_json:
        say_json(record)
    if not record.approved:
        by = f" by {record.resolved_by}" if record.authority == "person" else ""
        why = f" ({record.rationale})" if record.rationale else ""
        raise Cancelled(f"Refused{by}: {record.answer}{why}")


def _withdrawn(agent: Client, timed_out: NoAnswer) -> Decision:
    """Withdraws a question that timed out, and raises. If an answer got in first, returns that."""
    if not timed_out.decision:
        raise timed_out
    try:
        agent.cancel(timed_out.decision.id, "Nobody answered in time.")
    except Conflict:
        return agent.wait(timed_out.decision.id)
    raise NoAnswer(f"Nobody answered in time, so {timed_out.decision.id} is withdrawn.")


def _withdraw_open(agent: Client, key: str) -> None:
    try:
        for record in agent.call("GET", "/v1/agenda")["open"]:
            if record["key"] == key:
                agent.cancel(record["id"], "The script that asked was stopped.")
    except DecideError as error:
        note(f"The question could not be withdrawn. {error}")
