"""`decide confirm`, which stops a script until a person says yes. It always asks as an agent."""

import secrets
import signal
from typing import IO, Any

import click

from decide.cli import flags
from decide.cli.common import must_be_runnable, note, say_json
from decide.cli.output import changes
from decide.client import BadInput, Cancelled, Client, DecideError, Decision, NoAnswer, approvals
from decide.client.approvals import TimeLimit
from decide.client.identity import Identity
from decide.client.operations import attached_record

_YES_OR_NO = {"options": ["Yes", "No"], "approve": 1}
_LOCAL_PROMPT_FIELDS = ("question", "context", "urgency")
"""A question with only these fields may be answered at this terminal. Others go to the service."""


@click.command(
    epilog="""\b
Examples:
  decide confirm "Drop the staging tables?" && ./drop.sh
  decide confirm "Deploy v2?" --assign release-team --not-by "$STARTED_BY" && ./deploy"""
)
@click.argument("question", required=False)
@flags.context
@flags.context_file
@flags.urgency
@flags.assign
@flags.quorum
@flags.not_by
@flags.template
@flags.variables
@flags.tool
@flags.args
@flags.schema
@flags.labels
@flags.project
@flags.key
@flags.timeout
@flags.as_json
def confirm(
    context_file: IO[bytes] | None, timeout: str | None, as_json: bool, **fields: Any
) -> None:
    """A gate for scripts: exits 0 only on a person's yes.

    Any other answer exits 8. At the timeout it withdraws the question and exits 7. A call's
    arguments can be edited only with --json, since only then can the script read them.
    """
    limit = TimeLimit(timeout)
    fields["context"] = flags.read_context(fields["context"], context_file)
    fields["variables"] = flags.parse_variables(fields["variables"], fields["template"])
    call = (fields.pop(name) for name in ("tool", "args", "schema"))
    fields["action"] = flags.build_action(*call, editable=as_json)
    fields = {name: value for name, value in fields.items() if value or value == 0}
    if not fields.keys() & {"question", "template", "action"}:
        raise BadInput("Give the question, or --template, or --tool.")
    # Use a unique idempotency key, or two identical runs would share one question and one yes.
    key = fields.get("key") or secrets.token_hex(12)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Client(identity=Identity(runtime="cli")) as agent:
        try:
            record = _ask_and_wait(agent, fields, key, limit)
        except KeyboardInterrupt:
            _withdraw_open(agent, key)
            raise
    if as_json:
        say_json(record)
    if not record.approved:
        by = f" by {record.resolved_by}" if record.authority == "person" else ""
        why = f" ({record.rationale})" if record.rationale else ""
        raise Cancelled(f"Refused{by}: {record.answer}{why}")
    if limit.passed_before_answer(record):
        raise NoAnswer(f"{record.id} was approved only after the timeout.", record)
    must_be_runnable(record, reads_args=as_json)


def _ask_and_wait(agent: Client, fields: dict[str, Any], key: str, limit: TimeLimit) -> Decision:
    asked: dict[str, Any] = fields | {"kind": "destructive", "key": key}
    if not fields.keys() & {"template", "action"}:
        asked |= _YES_OR_NO
    if fields.keys() <= set(_LOCAL_PROMPT_FIELDS):
        try:
            return agent.decide(**asked, timeout=limit.remaining)
        except NoAnswer as error:
            record = attached_record(error)
    else:
        record = agent.request(**asked, queue_timeout=limit.remaining)
        changes.warn_of_unknown_names(record)
        if record.status == "pending":
            note(f"Waiting for a person to answer {record.id}")
    return agent.run(approvals.answer_or_withdraw(record.id, limit))


def _withdraw_open(agent: Client, key: str) -> None:
    try:
        for record in agent.call("GET", "/v1/agenda")["open"]:
            if record["key"] == key:
                agent.cancel(record["id"], "The script that asked was stopped.")
    except DecideError as error:
        note(f"The question could not be withdrawn. {error}")
