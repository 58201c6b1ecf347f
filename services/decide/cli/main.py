"""The list of commands. A command's module is imported only when that command runs."""

import gc
import io
import os
import sys
from collections import UserDict
from importlib import import_module
from typing import Any

import click

from decide.client import installation
from decide.domain.errors import DecideError
from decide.domain.text import hanging

SECTIONS = {
    "Ask": {
        "cli.commands.request": ["request", "wait", "cancel"],
        "cli.commands.ask": ["ask"],
        "cli.commands.confirm": ["confirm"],
    },
    "Answer": {
        "cli.commands.resolve": ["resolve", "comment", "release"],
        "cli.commands.rules": ["rules"],
    },
    "Steer": {"cli.commands.agents": ["agents"]},
    "Decide together": {"cli.commands.teams": ["vote", "assign", "reverse", "templates"]},
    "Look": {
        "cli.commands.queries": [
            "list",
            "show",
            "history",
            "dashboard",
            "blocked",
            "ready",
            "mail",
        ],
    },
    "Track": {"cli.commands.track": ["track", "mark", "checkpoint"]},
    "Exchange": {"cli.commands.import_export": ["import", "export"]},
    "Sign in": {
        "cli.commands.account": ["login", "logout", "whoami", "away"],
        "cli.commands.inbox": ["open", "invite"],
        "cli.commands.people": ["people"],
        "local.connect": ["connect"],
    },
    "Connect agents": {
        "agents.commands": ["mcp", "setup", "hook"],
        "agents.proxy.command": ["proxy"],
    },
    "Run": {
        "local.commands": ["up", "down", "demo", "serve", "worker"],
        "local.status": ["status"],
        "local.tokens": ["token"],
        "local.dead_letters": ["dead-letters"],
        "local.backup": ["backup", "restore"],
        "cli.commands.redact": ["redact"],
        "local.doctor": ["doctor"],
        "cli.commands.completion": ["completion"],
    },
}
"""The sections of `decide --help`: in each, the modules and the commands that they define."""

_MODULES = {
    name: module
    for section in SECTIONS.values()
    for module, names in section.items()
    for name in names
}


class _ImportedOnUse(UserDict[str, Any]):
    """Maps a command's name to its click command, importing the module at the first lookup."""

    def __getitem__(self, name: str) -> click.Command:
        members = vars(import_module(f"decide.{self.data[name]}")).values()
        return next(
            each for each in members if isinstance(each, click.Command) and each.name == name
        )


class _InSections(click.Group):
    """Lists the commands in the help under the titles of `SECTIONS`."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            # The client's package lacks the commands that run the service.
            has_all = not installation.is_only_the_client()
            present = (
                section[each] for each in section if has_all or not each.startswith("local.")
            )
            names = [name for names in present for name in names]
            rows = [(f"{name:12}", self.commands[name].get_short_help_str(64)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


def _show_version(context: click.Context, _option: click.Parameter, is_given: bool) -> None:
    if is_given:
        click.echo(f"decide, version {installation.version()}")
        context.exit()


@click.group(
    cls=_InSections,
    commands=_ImportedOnUse(_MODULES),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Exit codes: 0 done, 1 failed, 2 bad input or settings, 3 not found, 4 not allowed,
5 conflict, 6 service unreachable, 7 no answer yet, 8 cancelled or refused.""",
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and exit.",
)
def cli() -> None:
    """Put a question to a person, hold back the work that depends on it, get one answer.

    Start with `decide up`, then `decide request --help`.
    """


def main() -> None:
    gc.set_threshold(20_000)  # At the usual 700, collections slow every import down.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with installation.missing_modules_explained("all"):
            sys.exit(cli(prog_name="decide", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(130)
    except Exception as error:
        if os.environ.get("DECIDE_DEBUG"):
            raise
        message = str(error)
        if not isinstance(error, DecideError):
            message = f"{type(error).__name__}: {error}. DECIDE_DEBUG=1 shows where."
        click.echo(f"decide: {hanging(message, 2)}", err=True)
        sys.exit(getattr(error, "exit_code", 1))
