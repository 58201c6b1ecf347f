"""The commands that runtimes call, and the one that installs them."""

import json
import sys

import click

from decide.cli import flags
from decide.cli.common import note, show
from decide.client import DecideError
from decide.client.steps import seconds

_runtime = click.argument("runtime", type=click.Choice(["claude-code"]), expose_value=False)
_permissions = click.option(
    "--permissions", is_flag=True, help="Forward permission prompts too, while you are away."
)

_track = click.option(
    "--track", is_flag=True, help="Before compaction, save the conversation's decisions."
)


@click.command()
def mcp() -> None:
    """Serve MCP on stdio, as an agent."""
    from decide.agents.mcp.server import server

    server.run()


@click.command()
@_runtime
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
@_permissions
@_track
def hook(timeout: str, **choices: bool) -> int:
    """Handle one hook event, read as JSON from stdin."""
    from decide.agents.claude_code import hooks

    # Exit 2 would block the agent's action. Whatever goes wrong, the built-in prompt takes over.
    try:
        output = hooks.handle(json.load(sys.stdin.buffer), seconds(timeout), **choices)
    except (DecideError, OSError) as error:
        note(f"decide: {error}")
        return 0
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        note(f"decide: stdin is not a Claude Code hook event ({type(error).__name__}: {error}).")
        return 1
    if output:
        print(json.dumps(output))
    return 0


@click.command()
@_runtime
@click.option("--user", is_flag=True, help="For all your projects, and not only this folder.")
@_permissions
@_track
@click.option("--undo", is_flag=True, help="Take out what this command put in.")
@flags.as_json
def setup(user: bool, undo: bool, as_json: bool, **opted_in: bool) -> None:
    """Add the hooks and the MCP server to Claude Code's settings."""
    from decide.agents.claude_code import settings_files

    changes = settings_files.apply(user, undo, [name for name, on in opted_in.items() if on])
    lines = [f"✓ {change['file']}: {change['result']}" for change in changes]
    if not undo:
        lines += ["", "Restart Claude Code. Its questions then come to you through decide."]
        lines += ["At the keyboard, `decide away off` gives you its own prompt back."]
    show(changes, as_json, lambda _: lines)
