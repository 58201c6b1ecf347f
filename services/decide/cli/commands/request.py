"""Commands of the one who asks."""

import time
from typing import IO, Any

import click

from decide.cli.common import (
    client,
    id_argument,
    json_flag,
    note,
    read_text,
    require_presence,
    say,
    say_json,
)
from decide.cli.output import changes, layouts
from decide.client import BadInput, Cancelled, Decision, NoAnswer
from decide.client.identity import runtime_mark
from decide.client.operations import hand_over
from decide.client.steps import seconds
from decide.domain.model.kinds import KINDS, URGENCIES

timeout_flag = click.option(
    "--timeout", metavar="DURATION", help="Stop waiting after this long: 90s, 10m, 2h."
)
option_flag = click.option(
    "--option", "options", multiple=True, metavar='"LABEL: DESCRIPTION"', help="Repeat for each."
)
options_flag = click.option("--options", "short_list", metavar="A,B,C", help="Labels, in short.")
context_flag = click.option("--context", help="What the person needs to know. Markdown.")
context_file_flag = click.option(
    "--context-file", type=click.File("rb"), metavar="PATH", help="The same, from a file or -."
)
urgency_flag = click.option(
    "--urgency", type=click.Choice(URGENCIES, False), help="[default: medium]"
)
key_flag = click.option(
    "--key", help="Repeating the request with this key gives the same decision."
)
low_risk_flag = click.option(
    "--low-risk",
    is_flag=True,
    help="A default or a precedent may answer it. Only if every option is cheap to undo, and none "
    "deletes, spends, sends, publishes or grants anything.",
)
approve_flag = click.option(
    "--approve", multiple=True, metavar="N", help="An option that lets the work go ahead."
)


def all_options(options: tuple[str, ...], short_list: str | None) -> list[str]:
    if short_list is None:
        return list(options)
    if options:
        raise BadInput("Use --option or --options, not both: the positions would be unclear.")
    import csv

    labels = next(csv.reader([" ".join(short_list.splitlines())], skipinitialspace=True), [])
    return [label for label in labels if label.strip()]


def whole_context(context: str | None, file: IO[bytes] | None) -> str:
    if file and context:
        raise BadInput("Use --context or --context-file, not both.")
    return read_text(file, "The context") if file else context or ""


@click.command(
    epilog="""\b
Example:
  decide request --question "Which auth approach?" \\
    --option "JWT tokens: Stateless, scalable" --option "Sessions: Simpler" \\
    --recommend 1 --blocker gt-work-xyz --wait"""
)
@click.option("--question", help="What has to be decided.")
@option_flag
@options_flag
@context_flag
@context_file_flag
@click.option("--recommend", metavar="N", help="The option that you would choose, from 1.")
@click.option("--blocker", "blockers", multiple=True, metavar="ID", help="Work that must wait.")
@urgency_flag
@click.option("--label", "labels", multiple=True, help="A label to find it by, like area:auth.")
@click.option(
    "--kind",
    type=click.Choice(KINDS, False),
    help="Naming configuration or informational counts as --low-risk.",
)
@low_risk_flag
@approve_flag
@click.option(
    "--deadline", metavar="2h|TIME", help="Then a low-risk question takes its recommended option."
)
@click.option("--multiple", is_flag=True, help="Several options may be chosen.")
@click.option("--assign", "assignees", multiple=True, metavar="NAME", help="Only they may answer.")
@click.option("--quorum", type=int, metavar="N", help="It takes N votes for one option.")
@click.option("--after", multiple=True, metavar="ID", help="Put to people once that is settled.")
@click.option("--topic", help="Share one answer with all who ask the same on this topic.")
@click.option("--fresh", is_flag=True, help="Ask again, although the topic has an answer.")
@click.option("--template", metavar="NAME", help="See `decide templates`.")
@click.option("--var", "variables", multiple=True, metavar="NAME=VALUE", help="For the template.")
@click.option("--project", help="[default: the git repository's name]")
@key_flag
@click.option("--wait", "waiting", is_flag=True, help="Then wait for the answer.")
@timeout_flag
@json_flag
def request(
    options: tuple[str, ...],
    short_list: str | None,
    context: str | None,
    context_file: IO[bytes] | None,
    waiting: bool,
    timeout: str | None,
    as_json: bool,
    **fields: Any,
) -> int:
    """Ask a question, and block the work that depends on it."""
    if timeout and not waiting:
        raise BadInput("--timeout limits --wait. Add --wait, or leave --timeout out.")
    if fields["question"] is None and not fields["template"]:
        raise BadInput("Give --question, or --template.")
    if fields["variables"] and not (
        fields["template"] and all("=" in e for e in fields["variables"])
    ):
        raise BadInput("Write --var NAME=VALUE, together with --template.")
    fields["variables"] = dict(each.split("=", 1) for each in fields["variables"])
    fields["blockers"] = [work for each in fields["blockers"] for work in each.split(",")]
    give_up = time.monotonic() + seconds(timeout)
    record = client().request(
        options=all_options(options, short_list),
        context=whole_context(context, context_file),
        queue_timeout=timeout if waiting else 0,
        **fields,
    )
    revision, record = record.revision, changes.with_blocks_confirmed(record)
    if not as_json:
        say(*layouts.requested(record), "")
        say(*_sequel(record, revision))
    elif record.never_auto:
        note(f"Stored as destructive: it mentions {record.never_auto}.")
    changes.warn_of_strangers(record)
    if waiting:
        if as_json and record.status == "pending":
            note(f"Waiting for an answer to {record.id}")
        was_pending = record.status == "pending"
        record = _answer(record.id, give_up - time.monotonic(), as_json)
        if was_pending and not as_json:
            say("", *layouts.settled(record), *layouts.held(record))
    if as_json:
        say_json(record)
    return _exit_code(record) if waiting else 0


def _exit_code(record: Decision) -> int:
    """A refusal fails, so that `decide wait ID && ./deploy` does not deploy."""
    return Cancelled.exit_code if record.approved is False else 0


def _sequel(record: Decision, revision: int) -> list[str]:
    if record.replayed:
        lines = ["→ Already asked; nobody is told again"]
    elif record.precedent:
        lines = [f"→ Answered by precedent from {record.precedent}. To ask anyway, add --fresh"]
    elif record.topic and revision > 1 and record.status == "pending" and not record.after:
        lines = ["→ Joined the open question on this topic; nobody is told again"]
    elif any(each["status"] == "pending" for each in record.predecessors):
        lines = ["→ Nobody is told until those before it are settled"]
    else:
        lines = changes.notices(
            record,
            1,
            None if record.requested_by == "human" else record.requested_by,
        )
    if record.status != "pending":
        lines += ["", *layouts.settled(record), *layouts.held(record)]
    return lines


def _print_comment(record: Decision, comment: Any) -> None:
    note(*layouts.facts({f"Comment from {comment['by']}": comment["text"]}))
    note(f'To reply: decide comment {record.id} "..."')


def _answer(
    decision_id: str, timeout: float, as_json: bool, on_comment: str | None = None
) -> Decision:
    # A model reads a command's output only once it has ended.
    leave = on_comment == "exit" if on_comment else runtime_mark()
    try:
        return client().wait(decision_id, timeout, hand_over if leave else _print_comment)
    except (Cancelled, NoAnswer) as error:
        if as_json:
            say_json(error.decision)
        raise


@click.command()
@id_argument()
@timeout_flag
@click.option(
    "--on-comment",
    type=click.Choice(["print", "exit"]),
    help="Print it and wait on, or exit 7. [default: exit under an agent's runtime]",
)
@json_flag
def wait(decision_id: str, timeout: str | None, on_comment: str | None, as_json: bool) -> int:
    """Wait for the answer and print it.

    The answer alone goes to stdout; who gave it and why go to stderr. The wait outlives restarts
    of the service. It exits 7 at the timeout, and 8 after a refusal or a cancellation.
    """
    record = _answer(decision_id, seconds(timeout), as_json, on_comment)
    if as_json:
        say_json(record)
    else:
        say(record.answer or "")
        about = layouts.facts({"Resolved by": record.resolved_by, "Rationale": record.rationale})
        note(*about, *layouts.held(record))
    return _exit_code(record)


@click.command()
@id_argument()
@click.option("--reason", default="", help="Why it no longer needs an answer.")
@click.option("--release/--hold", default=None, help="Whether its work goes ahead.")
@json_flag
def cancel(decision_id: str, reason: str, release: bool | None, as_json: bool) -> None:
    """Withdraw a pending question.

    When a person cancels, its work stays held unless they pass --release. When its agent does, the
    work is released only if the question was a plain choice that no person was involved in.
    """
    if release:
        require_presence(client().get(decision_id), "release")
    changes.changed(client().cancel(decision_id, reason, release=release), as_json)
