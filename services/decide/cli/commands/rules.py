"""`decide rules`: manages standing rules, which allow or deny tool calls in advance."""

from collections.abc import Callable
from typing import IO, Any

import click

from decide.cli import flags
from decide.cli.common import client, note, read_text, show
from decide.cli.output import standing_rules
from decide.client import BadInput, place, real_paths
from decide.domain.text import visible
from decide.domain.views.standing_rules import PRESETS

_SETTINGS_BYTES = 256 * 1024


@click.group()
def rules() -> None:
    """Allow or deny tool calls in advance."""


def _single_use_option(name: str, **settings: Any) -> Callable[[Any], Any]:
    """An option that is refused if it is repeated, where click would keep only the last."""

    def only(_context: click.Context, _param: click.Parameter, given: tuple[str, ...]) -> Any:
        if len(given) > 1:
            raise BadInput(f"A rule takes one {name}. Run the command once for each.")
        return given[0] if given else None

    return click.option(name, multiple=True, callback=only, **settings)


def _add_rule_options(command: Callable[..., None]) -> Callable[..., None]:
    presets = click.Choice(list(PRESETS), case_sensitive=False)
    options = [
        _single_use_option("--preset", type=presets, help="A named set of everyday effects."),
        _single_use_option(
            "--prefix", metavar="WORDS", help="Commands that start with these words."
        ),
        _single_use_option(
            "--path", metavar="GLOB", help="Edits of these files. With --preset read, reading them."
        ),
        _single_use_option("--domain", metavar="HOST", help="Fetches from this host."),
        click.option("--any-args", is_flag=True, help="Every call of the tool."),
        flags.json_object("--args", "The call with exactly these arguments."),
        click.option("--tool", metavar="NAME", help="The tool. [default: Bash for a prefix]"),
        click.option("--project", help="The project in which it holds. [default: this one]"),
        click.option("--all-projects", is_flag=True, help="In every project."),
        click.option("--agent", metavar="PATTERN", help="Only for these agents, like 'shop/*'."),
        flags.duration,
        click.option("--deny", is_flag=True, help="Reject such calls, whatever other rules allow."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@rules.command(
    "add",
    epilog="""\b
Examples:
  decide rules add --preset read
  decide rules add --prefix "npm run dev" --project shop --for 8h
  decide rules add --path 'docs/**' --agent 'writers/*'
  decide rules add --domain docs.python.org --all-projects
  decide rules add --tool mcp__linear__get_issue --any-args
  decide rules add --prefix "npm publish" --deny""",
)
@_add_rule_options
@flags.as_json
def add_rule(as_json: bool, **rule: Any) -> None:
    """Make a rule. It also answers the calls that are waiting.

    No rule allows a destructive call, or one that its maker could not approve alone.
    """
    made = client().add_rule(**rule)
    show(made, as_json, standing_rules.format_created)
    args = {"command": made["prefix"]} if made["prefix"] else made["args"]
    if args and not made["deny"]:
        words = client().test_call(made["tool"] or "", args)["effects_in_words"]
        if words and words["needs_a_person"]:
            note(f"⚠ As written, that always needs a person: it {words['needs_a_person']}.")


@rules.command(
    "test",
    epilog="""\b
Examples:
  decide rules test --tool Bash --args '{"command": "npm test 2>&1 | tail"}'
  decide rules test --since 7d --preset build
  decide rules test --since 30d --settings new-decisions.json""",
)
@click.option("--since", metavar="TIME", help="Try a rule on the calls since then, like 7d.")
@click.option(
    "--settings", type=click.File("rb"), metavar="FILE", help="Try this file's policies instead."
)
@_add_rule_options
@flags.as_json
def test_rules(since: str | None, settings: IO[bytes] | None, as_json: bool, **rule: Any) -> None:
    """Explain a call, or try a rule on past calls. It changes nothing.

    With --tool and --args, it says what that call would do here, and what the rules would answer.
    With --since and the flags of `rules add`, it lists the calls that the rule would have decided
    otherwise. With --settings, it does that for the policies in a settings file.
    """
    if settings is not None:
        if any(rule.values()):
            raise BadInput("--settings is tried on past calls, so it goes only with --since.")
        text = read_text(settings, "The settings file", _SETTINGS_BYTES)
        replayed = client().test_settings(text, since or "7d")
        show(replayed, as_json, lambda _: standing_rules.replay(replayed, "These settings"))
        return
    if since is not None:
        show(client().test_rule(since, **rule), as_json, standing_rules.replay)
        return
    tool = rule.pop("tool")
    args = rule.pop("args")
    asker = {name: rule.pop(name) for name in ("project", "agent")}
    if tool is None or any(rule.values()):
        raise BadInput("Give a call with --tool and --args, or try a rule with --since 7d.")
    verdict = client().test_call(tool, args or {}, **asker)
    show(verdict, as_json, standing_rules.verdict)
    for each in real_paths.find_surprises(verdict["effects"], place.for_tool_call()):
        note(f"⚠ A hook would ask a person, since {visible(each)}.")


@rules.command("list")
@click.option("--project", help="Only those that hold in this project.")
@click.option("--all", "ended", is_flag=True, help="The last 200 that have ended too.")
@click.option("--policies", "only_policies", is_flag=True, help="The operator's policies instead.")
@flags.as_json
def list_rules(project: str | None, ended: bool, only_policies: bool, as_json: bool) -> None:
    """List the rules in force, newest first."""
    if only_policies:
        show(client().list_policies(), as_json, standing_rules.policy_listing)
        return
    show(client().list_rules(project=project, ended=ended), as_json, standing_rules.listing)


@rules.command("revoke")
@click.argument("rule_id", metavar="ID")
@flags.as_json
def revoke_rule(rule_id: str, as_json: bool) -> None:
    """End a rule, at once."""
    show(client().revoke_rule(rule_id), as_json, standing_rules.format_revoked)


@rules.command("suggest")
@click.option("--accept", metavar="ID", help="Make the rule that is suggested.")
@click.option("--dismiss", metavar="ID", help="Stop suggesting it.")
@flags.as_json
def suggest_rules(accept: str | None, dismiss: str | None, as_json: bool) -> None:
    """Propose rules for calls that people keep approving."""
    if accept and dismiss:
        raise BadInput("Pass --accept or --dismiss, but not both.")
    if accept:
        show(client().accept_suggestion(accept), as_json, standing_rules.format_created)
    elif dismiss:
        client().dismiss_suggestion(dismiss)
        show({"dismissed": dismiss}, as_json, lambda _: [f"✓ Dismissed {dismiss}"])
    else:
        show(client().suggest_rules(), as_json, standing_rules.suggestions)
