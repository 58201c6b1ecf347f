"""What `decide up` prints once the service is ready."""

import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from decide.cli.common import say
from decide.client.identity import runtime_mark
from decide.local import log_files
from decide.settings import home

WARNING = "⚠ "


class Started(NamedTuple):
    url: str
    new_sign_in_link: Callable[[], str]
    warnings: list[str]

    def inbox(self) -> str:
        # A sign-in link in an agent's transcript would let it answer as the owner.
        return (
            "run `decide open` in your own terminal" if runtime_mark() else self.new_sign_in_link()
        )


def in_the_foreground(started: Started) -> None:
    request = (
        f'{_program()} request --question "Which database?" --options SQLite,PostgreSQL --wait'
    )
    say(*_summary(started.url, started.inbox()), *_notes(started.warnings))
    say("", "Next, in another terminal:", f"  {request}", "", "Ctrl-C stops everything.")


def in_the_background(url: str, warnings: list[str]) -> None:
    say(*_summary(url, f"run `{_program()} open`"), f"  Log:      {log_files.path()}")
    say(*_notes(warnings), "", "It starts at each login. `decide down` stops it.")


def _program() -> str:
    script = Path(sys.executable).with_name("decide")
    return "decide" if shutil.which("decide") or not script.exists() else shlex.quote(str(script))


def _summary(url: str, inbox: str) -> list[str]:
    return [
        f"decide is up at {url}",
        f"  Inbox:    {inbox}",
        f"  Data:     {home.folder()}",
        f"  Settings: {home.settings_folder()}",
    ]


def _notes(warnings: list[str]) -> list[str]:
    lines = ["", *(WARNING + warning for warning in warnings)] if warnings else []
    if remote := home.read(home.LOGIN).get("url"):
        lines += ["", f"Your commands still go to {remote}. To use this service: decide logout"]
    return lines
