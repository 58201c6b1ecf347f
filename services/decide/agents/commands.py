"""`decide mcp` and `decide hook`, which Claude Code and Codex run, and `decide setup`."""

import json
import signal
import sys
from typing import TYPE_CHECKING, Any

import click

from decide.cli import flags
from decide.cli.common import note, show
from decide.client import DecideError
from decide.client.steps import seconds

if TYPE_CHECKING:
    from decide.agents.hooks.hook_run import Runtime

_RUNTIME = click.Choice(["claude-code", "codex"])
_PERMISSIONS = "Forward permission prompts too, while you are away."
_TRACK = "Before compaction, save the conversation's decisions."
_NEXT = "When a turn ends while you are away, ask you for the next instruction."


@click.command()
def mcp() -> None:
    """Serve MCP on stdio, as an agent."""
    from decide.agents.mcp.server import server

    server.run()


@click.command()
@click.argument("runtime", type=_RUNTIME)
@click.option(
    "--timeout",
    default="9m",
    envvar="DECIDE_HOOK_TIMEOUT",
    show_default=True,
    metavar="DURATION",
    help="How long to wait for a person. Keep it under the hook's own timeout.",
)
@click.option(
    "--defer", is_flag=True, envvar="DECIDE_HOOK_DEFER", help="Then defer the call, not deny it."
)
@click.option("--permissions", is_flag=True, help=_PERMISSIONS)
@click.option("--track", is_flag=True, help=_TRACK)
@click.option("--next", "next_step", is_flag=True, help=_NEXT)
@click.option("--wake", is_flag=True, help="Only wait, to wake an idle agent for an instruction.")
def hook(runtime: "Runtime", timeout: str, wake: bool, **hook_flags: bool) -> int:
    """Handle one hook event, read as JSON from stdin."""
    from decide.agents.hooks import events, session_files

    # Treat these signals as Ctrl-C, so that the hook withdraws its open questions.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    # Exit 2 would block the agent's action. Whatever goes wrong, the built-in prompt takes over.
    try:
        event = json.load(sys.stdin.buffer)
        if wake:
            if events.wakes_the_agent(event):
                note(session_files.WAKE_UP)
                return 2  # For a background hook, this gives the model a turn.
            return 0
        output = events.handle(runtime, event, seconds(timeout), events.HookFlags(**hook_flags))
    except (DecideError, OSError) as error:
        note(f"decide: {error}")
        return 0
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        name = runtime.replace("-", " ").title()
        note(f"decide: stdin is not a {name} hook event ({type(error).__name__}: {error}).")
        return 1
    if output:
        print(json.dumps(output))
    return 0


@click.command()
@click.argument("runtime", type=_RUNTIME, required=False)
@click.option("--user", is_flag=True, help="For all your projects, and not only this folder.")
@click.option("--permissions/--no-permissions", default=None, help=_PERMISSIONS)
@click.option("--track/--no-track", default=None, help=_TRACK)
@flags.reader
@click.option("--next/--no-next", default=None, help=_NEXT)
@click.option(
    "--undo",
    is_flag=True,
    help="Take out what this command put in. With no agent named, everywhere.",
)
@flags.as_json
def setup(
    runtime: "Runtime | None",
    user: bool,
    reader: str | None,
    undo: bool,
    as_json: bool,
    **opt_ins: Any,
) -> None:
    """Add the hooks and the MCP server to Claude Code's or Codex's settings.

    Running it again keeps your edits, and each choice that you do not name.
    """
    from decide.agents.setup import claude_code, codex, installs, presets, removal, report
    from decide.agents.setup.hook_entries import Wishes
    from decide.agents.setup.reader import choose_reader
    from decide.domain.errors import BadSettings
    from decide.tracking.model_reader import readers

    if undo:
        outcome = removal.undo(runtime, user=user)
        if as_json or outcome.lines:
            show(outcome.changes, as_json, lambda _: outcome.lines)
        if outcome.errors:
            raise BadSettings("\n".join([*outcome.errors, "Mend that, and run this again."]))
        return
    if not runtime:
        raise click.UsageError("Name the agent: claude-code or codex.")
    named = readers.named(reader)
    reach = report.fetch_reach()
    inbox = reach["inbox"] if isinstance(reach, dict) else None
    changes = installs.set_up(runtime, Wishes(opt_ins, inbox), user=user)
    lines = [f"✓ {change['file']}: {change['result']}" for change in changes]
    if opt_ins["track"] or named:
        lines += ["", *choose_reader(runtime, named, may_ask=not as_json)]
    if opt_ins["permissions"]:
        offered = presets.offer(all_projects=user, may_ask=not as_json)
        lines += ["", *offered] if offered else []
    target = codex if runtime == "codex" else claude_code
    lines += ["", target.first_run(user), "", *report.format_reach(reach)]
    show(changes, as_json, lambda _: lines)
