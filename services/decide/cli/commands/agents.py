"""`decide agents`: lists the agents' sessions, and steers one."""

import sys
from typing import TYPE_CHECKING

import click

from decide.cli import flags
from decide.cli.common import client, read_text, say, say_json, show
from decide.cli.output import sessions as layouts
from decide.client import Decision
from decide.domain.views.sessions import what_happens_next

if TYPE_CHECKING:
    from decide.domain.views.schemas import SessionJson

_session = click.argument("session")


@click.group(invoke_without_command=True)
@flags.as_json
@click.pass_context
def agents(context: click.Context, as_json: bool) -> None:
    """List the agents' sessions, or steer one.

    Name a SESSION by its ID, or by a unique prefix or suffix of that.
    """
    if context.invoked_subcommand is None:
        show(client().list_sessions(), as_json, layouts.listing)


@agents.command("show")
@_session
@flags.limit
@flags.as_json
def show_session(session: str, limit: int, as_json: bool) -> None:
    """Show a session, with what it asked and what it was told."""
    found = client().get_session(session)
    timeline = client().timeline(found["key"], limit=limit)
    if as_json:
        say_json({**found, "timeline": timeline})
    else:
        show(timeline, False, lambda _: layouts.details(found, timeline))


@agents.command(context_settings={"ignore_unknown_options": True})
@_session
@click.argument("text")
@flags.as_json
def tell(session: str, text: str, as_json: bool) -> None:
    """Tell an agent something. A TEXT of - is read from stdin."""
    said = read_text(sys.stdin.buffer, "The instruction") if text == "-" else text
    found = client().get_session(session)
    _print_instruction(client().tell(found["key"], said), found, as_json)


@agents.command()
@_session
@flags.as_json
def stop(session: str, as_json: bool) -> None:
    """End an agent's turn, and withdraw its open prompts."""
    found = client().get_session(session)
    _print_instruction(client().stop(found["key"]), found, as_json)


def _print_instruction(record: Decision, session: "SessionJson", as_json: bool) -> None:
    if as_json:
        say_json(record)
    else:
        say(f"✓ {session['name']} ({record.id})", what_happens_next(session, is_a_stop=record.stop))
