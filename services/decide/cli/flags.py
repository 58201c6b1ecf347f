"""The flags and arguments that several commands share, and how their values are read."""

from collections.abc import Callable
from typing import IO, Any

import click

from decide.cli.common import client, read_text
from decide.client import BadInput, DecideError
from decide.client.operations import action
from decide.domain import json_values, limits
from decide.domain.model.kinds import AUTHORITIES, STATUSES, URGENCIES
from decide.domain.text import shorten

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
limit = click.option(
    "--limit",
    type=click.IntRange(0),
    default=50,
    show_default=True,
    metavar="N",
    help="Show at most this many; 0 shows all.",
)
project = click.option("--project", help="[default: the git repository's name]")
reader = click.option(
    "--reader",
    metavar="NAME",
    help="The model that reads transcripts: claude, codex, PROVIDER:MODEL, or offline for none.",
)


def decision_id(status: str = "pending", several: bool = False) -> Callable[[Any], Any]:
    """The ID argument. The shell completes it from the decisions that have this status."""

    def complete(_context: click.Context, _param: click.Parameter, typed: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        try:
            matches = [each for each in client().list(status=status) if each.id.startswith(typed)]
        except DecideError:
            return []
        return [CompletionItem(each.id, help=shorten(each.question, 60)) for each in matches]

    if several:
        return click.argument(
            "decision_ids", metavar="ID...", nargs=-1, required=True, shell_complete=complete
        )
    return click.argument("decision_id", metavar="ID", shell_complete=complete)


# Flags of a question.

timeout = click.option(
    "--timeout", metavar="DURATION", help="Stop waiting after this long: 90s, 10m, 2h."
)
option = click.option(
    "--option", "options", multiple=True, metavar='"LABEL: DESCRIPTION"', help="Repeat for each."
)
options = click.option("--options", "short_list", metavar="A,B,C", help="Labels, in short.")
context = click.option("--context", help="What the person needs to know. Markdown.")
context_file = click.option(
    "--context-file", type=click.File("rb"), metavar="PATH", help="The same, from a file or -."
)
urgency = click.option("--urgency", type=click.Choice(URGENCIES, False), help="[default: medium]")
key = click.option("--key", help="Repeating the request with this key gives the same decision.")
low_risk = click.option(
    "--low-risk",
    is_flag=True,
    help="A default or a precedent may answer it. Only if every option is cheap to undo, and none "
    "deletes, spends, sends, publishes or grants anything.",
)
approve = click.option(
    "--approve", multiple=True, metavar="N", help="An option that lets the work go ahead."
)
labels = click.option(
    "--label", "labels", multiple=True, help="A label to find it by, like area:auth."
)
assign = click.option(
    "--assign", "assignees", multiple=True, metavar="NAME", help="Only they may answer."
)
quorum = click.option("--quorum", type=int, metavar="N", help="It takes N votes for one answer.")
not_by = click.option("--not-by", multiple=True, metavar="NAME", help="They may not approve it.")
template = click.option("--template", metavar="NAME", help="See `decide templates`.")
variables = click.option(
    "--var", "variables", multiple=True, metavar="NAME=VALUE", help="For the template."
)


def json_object(name: str, help: str) -> Callable[[Any], Any]:
    """A flag that takes a JSON object, or @FILE, or @- for stdin."""

    def read(context: click.Context, param: click.Parameter, given: str | None) -> Any:
        if given is None:
            return None
        if given.startswith("@"):
            file = click.File("rb").convert(given[1:], param, context)
            given = read_text(file, name, limits.ARGS_BYTES)
        if not isinstance(value := json_values.parse(given, name), dict):
            raise BadInput(f'{name} must be a JSON object, like {{"name": "value"}}.')
        return value

    return click.option(name, metavar="JSON|@FILE", callback=read, help=help)


tool = click.option("--tool", metavar="NAME", help="Ask to approve a call to this tool.")
args = json_object("--args", "The call's arguments.")
schema = json_object("--schema", "A JSON Schema that the arguments, or the value, must fit.")


def build_action(
    tool: str | None, args: Any, schema: Any, *, editable: bool
) -> dict[str, Any] | None:
    """The action from --tool, --args and --schema."""
    if tool is not None:
        return action(tool, args or {}, schema, editable)
    if args is not None or schema is not None:
        raise BadInput("Add --tool, the name of the tool that takes these arguments.")
    return None


def parse_variables(pairs: tuple[str, ...], template: str | None) -> dict[str, str]:
    if pairs and not (template and all("=" in each for each in pairs)):
        raise BadInput("Write --var NAME=VALUE, together with --template.")
    return dict(each.split("=", 1) for each in pairs)


def merge_options(options: tuple[str, ...], short_list: str | None) -> list[str]:
    """The options from either --option or --options."""
    if short_list is None:
        return list(options)
    if options:
        raise BadInput("Use --option or --options, not both: the positions would be unclear.")
    import csv

    labels = next(csv.reader([" ".join(short_list.splitlines())], skipinitialspace=True), [])
    return [label for label in labels if label.strip()]


def read_context(context: str | None, file: IO[bytes] | None) -> str:
    """The context from either --context or --context-file."""
    if file and context:
        raise BadInput("Use --context or --context-file, not both.")
    return read_text(file, "The context") if file else context or ""


# Flags of an answer.

choices = click.option(
    "--choice", multiple=True, metavar="N|LABEL", help="An option's position or label."
)
own_words = click.option(
    "--answer", metavar="TEXT", help="None of the options, but this. Or an input's value."
)
edited_args = json_object("--args", "Approve an action with these arguments in place of its own.")
duration = click.option(
    "--for",
    "duration",
    metavar="DURATION",
    help="How long the rule lasts. [default: until revoked]",
)
rationale = click.option("--rationale", default="", help="Why. The agent reads it.")
release = click.option(
    "--release/--hold",
    default=None,
    help="Whether the work goes ahead. [default: not after a refusal or own words]",
)


_FILTERS = (
    click.option("--status", type=click.Choice([*STATUSES, "all"], False)),
    click.option("--urgency", type=click.Choice(URGENCIES, False)),
    click.option("--requestor", metavar="NAME", help="Asked by this agent or person."),
    click.option("--assignee", metavar="NAME|me", help="Assigned to this person or agent."),
    click.option("--resolver", metavar="NAME", help="Answered by this person, or auto."),
    click.option("--authority", type=click.Choice(AUTHORITIES, False), help="Answered this way."),
    click.option("--rule", metavar="ID", help="Answered by this rule."),
    click.option("--policy", metavar="NAME", help="Under this policy."),
    click.option("--project"),
    click.option("--blocking", is_flag=True, help="Only those that block or hold work."),
    click.option("--held", is_flag=True, help="Only those whose answer keeps work held."),
    click.option("--blocker", metavar="WORK", help="Only those that name this work."),
    click.option("--label", "labels", multiple=True, help="With this label. Repeat to need more."),
    click.option("--since", metavar="7d|DATE", help="Asked or settled since then."),
    click.option("--until", metavar="7d|DATE", help="Before then, or by the end of that day."),
    click.option("--search", metavar="TEXT", help="With all these words anywhere, in any status."),
)


def filters(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a command the flags that choose among decisions."""
    for flag in reversed(_FILTERS):
        command = flag(command)
    return command
