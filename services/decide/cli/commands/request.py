"""`decide request`, `wait` and `cancel`: the commands for asking a question."""

import time
from typing import IO, Any

import click

from decide.cli import flags
from decide.cli.common import client, must_be_runnable, note, say, say_json
from decide.cli.output import changes, layouts
from decide.client import BadInput, Cancelled, Conflict, Decision, NoAnswer
from decide.client.identity import runtime_mark
from decide.client.operations import stop_waiting
from decide.client.steps import seconds
from decide.domain.model.kinds import KINDS
from decide.domain.model.names import OWNER

_TYPES = {"text": "string", "number": "number", "boolean": "boolean"}
_use = click.option("--use", is_flag=True, help="Use up a call's approval, so that it runs once.")


@click.command(
    epilog="""\b
Examples:
  decide request --question "Which auth approach?" \\
    --option "JWT tokens: Stateless, scalable" --option "Sessions: Simpler" \\
    --recommend 1 --blocker login-page --wait
  decide request --tool refund --args '{"order": "A-17", "amount": 5000}' --wait --json
  decide request --question "Which version?" --input text --pattern '^v\\d+$' --wait"""
)
@click.option("--question", help="What has to be decided.")
@flags.option
@flags.options
@flags.context
@flags.context_file
@click.option("--task", help="What you were told to do.")
@click.option("--attach", multiple=True, metavar="FILE", help="A screenshot or other file to show.")
@click.option(
    "--session", metavar="ID", help="Lists you under `decide agents`. [default: the runtime's]"
)
@click.option("--recommend", metavar="N", help="The option that you would choose, from 1.")
@click.option("--blocker", "blockers", multiple=True, metavar="ID", help="Work that must wait.")
@flags.urgency
@flags.labels
@click.option(
    "--kind",
    type=click.Choice(KINDS, False),
    help="Naming configuration or informational counts as --low-risk.",
)
@flags.low_risk
@flags.approve
@click.option(
    "--deadline",
    metavar="2h|TIME",
    help="Then a low-risk question takes its recommended option, and a call is rejected.",
)
@click.option("--multiple", is_flag=True, help="Several options may be chosen.")
@flags.assign
@flags.quorum
@flags.not_by
@click.option("--after", multiple=True, metavar="ID", help="Put to people once that is settled.")
@click.option("--topic", help="Share one answer with all who ask the same on this topic.")
@click.option("--fresh", is_flag=True, help="Ask again, although the topic has an answer.")
@flags.template
@flags.variables
@flags.tool
@flags.args
@flags.schema
@click.option("--no-edit", is_flag=True, help="The call's arguments may not be edited.")
@click.option("--input", type=click.Choice(list(_TYPES), False), help="Ask for a value.")
@click.option("--pattern", metavar="REGEX", help="What the text must match. Anchor it: ^...$")
@click.option(
    "--callback", metavar="NAME", help="A callback in the settings, to be told the ending."
)
@flags.json_object("--metadata", "Your own data, which the record carries unchanged.")
@flags.project
@flags.key
@click.option("--wait", "waiting", is_flag=True, help="Then wait for the answer.")
@_use
@flags.timeout
@flags.as_json
def request(
    options: tuple[str, ...],
    short_list: str | None,
    context: str | None,
    context_file: IO[bytes] | None,
    waiting: bool,
    use: bool,
    timeout: str | None,
    as_json: bool,
    **fields: Any,
) -> int:
    """Ask a question, and block the work that depends on it."""
    if timeout and not waiting:
        raise BadInput("--timeout limits --wait. Add --wait, or leave --timeout out.")
    if use and not waiting:
        raise BadInput("--use goes with --wait.")
    fields |= _pop_action_and_input(fields)
    if fields["question"] is None and not (fields["template"] or fields["action"]):
        raise BadInput("Give --question, or --template, or --tool.")
    fields["variables"] = flags.parse_variables(fields["variables"], fields["template"])
    fields["blockers"] = [work for each in fields["blockers"] for work in each.split(",")]
    give_up = time.monotonic() + seconds(timeout)
    record = client().request(
        options=flags.merge_options(options, short_list),
        context=flags.read_context(context, context_file),
        queue_timeout=timeout if waiting else 0,
        **fields,
    )
    revision = record.revision
    record = changes.wait_for_beads_blocks(record)
    if not as_json:
        say(*layouts.requested(record), "")
        say(*_what_happens_next(record, revision))
    elif record.never_auto:
        note(f"Stored as destructive: it mentions {record.never_auto}.")
    changes.warn_of_unknown_names(record)
    if waiting:
        if as_json and record.status == "pending":
            note(f"Waiting for an answer to {record.id}")
        was_pending = record.status == "pending"
        record = _wait_for_answer(record.id, give_up - time.monotonic(), as_json)
        if was_pending and not as_json:
            say("", *layouts.settled(record), *layouts.held_lines(record))
    if waiting:
        return _finish(record, as_json, use)
    if as_json:
        say_json(record)
    return 0


def _pop_action_and_input(fields: dict[str, Any]) -> dict[str, Any]:
    """Pops the tool-call and value flags, and returns the request's `action` and `input` fields."""
    tool = fields.pop("tool")
    args = fields.pop("args")
    schema = fields.pop("schema")
    kind = fields.pop("input")
    pattern = fields.pop("pattern")
    editable = not fields.pop("no_edit")
    if pattern is not None and kind != "text":
        raise BadInput("--pattern goes with --input text.")
    if kind and (schema is not None or tool is not None):
        raise BadInput("--input asks for a plain value, so leave --schema and --tool out.")
    input_schema = None
    if kind:
        input_schema = {"type": _TYPES[kind]} | ({} if pattern is None else {"pattern": pattern})
    elif tool is None:
        input_schema = schema
        schema = None
    return {
        "action": flags.build_action(tool, args, schema, editable=editable),
        "input": input_schema,
    }


def _finish(record: Decision, as_json: bool, use: bool) -> int:
    """Ends a wait. A refusal is a failure, so that `decide wait ID && ./deploy` does not deploy."""
    try:
        must_be_runnable(record, reads_args=as_json)
        if use and record.approved is not False:
            record = client().use(record.id)
    except Conflict as error:
        raise Cancelled(str(error)) from None
    finally:
        if as_json:
            say_json(record)
    return Cancelled.exit_code if record.approved is False else 0


def _what_happens_next(record: Decision, revision: int) -> list[str]:
    if record.replayed:
        lines = ["→ Already asked; nobody is told again"]
    elif record.precedent:
        lines = [f"→ Answered by precedent from {record.precedent}. To ask anyway, add --fresh"]
    elif record.topic and revision > 1 and record.status == "pending" and not record.after:
        lines = ["→ Joined the open question on this topic; nobody is told again"]
    elif any(each["status"] == "pending" for each in record.predecessors):
        lines = ["→ Nobody is told until those before it are settled"]
    else:
        # Do not list the asker's own receipt, unless the asker is the owner: the default recipient.
        asker = None if record.requested_by == OWNER else record.requested_by
        lines = changes.notices(record, revision=1, leave_out=asker)
    if record.status != "pending":
        lines += ["", *layouts.settled(record), *layouts.held_lines(record)]
    return lines


def _print_comment(record: Decision, comment: Any) -> None:
    note(*layouts.format_fields({f"Comment from {comment['by']}": comment["text"]}))
    note(f'To reply: decide comment {record.id} "..."')


def _wait_for_answer(
    decision_id: str, timeout: float, as_json: bool, on_comment: str | None = None
) -> Decision:
    # A model reads a command's output only once it has ended, so for it a comment ends the wait.
    exit_on_comment = on_comment == "exit" if on_comment else runtime_mark()
    try:
        return client().wait(
            decision_id, timeout, stop_waiting if exit_on_comment else _print_comment
        )
    except (Cancelled, NoAnswer) as error:
        if as_json:
            say_json(error.decision)
        raise


@click.command()
@flags.decision_id()
@flags.timeout
@click.option(
    "--on-comment",
    type=click.Choice(["print", "exit"]),
    help="Print it and wait on, or exit 7. [default: exit under an agent's runtime]",
)
@_use
@flags.as_json
def wait(
    decision_id: str, timeout: str | None, on_comment: str | None, use: bool, as_json: bool
) -> int:
    """Wait for the answer and print it.

    The answer alone goes to stdout; who gave it and why go to stderr. The wait outlives restarts
    of the service. It exits 7 at the timeout, and 8 after a refusal or a cancellation. A call that
    was approved with edited arguments exits 0 only with --json, which prints them.
    """
    record = _wait_for_answer(decision_id, seconds(timeout), as_json, on_comment)
    if not as_json:
        say(record.answer or "")
        details = layouts.format_fields(
            {
                "Resolved by": record.resolved_by,
                "Policy": record.policy,
                "Rationale": record.rationale,
            }
        )
        note(*details, *layouts.edit_lines(record), *layouts.held_lines(record))
    return _finish(record, as_json, use)


@click.command()
@flags.decision_id()
@click.option("--reason", default="", help="Why it no longer needs an answer.")
@click.option("--release/--hold", default=None, help="Whether its work goes ahead.")
@flags.as_json
def cancel(decision_id: str, reason: str, release: bool | None, as_json: bool) -> None:
    """Withdraw a pending question.

    When a person cancels, its work stays held unless they pass --release. When its agent does, the
    work is released only if the question was a plain choice that no person was involved in.
    """
    changes.print_change(client().cancel(decision_id, reason, release=release), as_json)
