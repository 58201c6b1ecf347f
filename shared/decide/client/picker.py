"""An arrow-key picker. It draws on stderr, so that stdout carries the result alone."""

import asyncio
import math
import sys
import termios
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import questionary
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output
from questionary.prompts.common import InquirerControl

from decide.domain.text import one_line, printable

# Values of the two extra menu rows. Real options are numbered from 1.
_UNDECIDED = 0
_OTHER = -1


class Picked(NamedTuple):
    chosen: list[int]
    text: str | None = None


def _run_prompt(question: questionary.Question, give_up: float = math.inf) -> Any:
    """Returns the person's input, or None at EOF or at the monotonic time `give_up`."""

    def set_alarm() -> None:
        if give_up < math.inf:
            asyncio.get_running_loop().call_later(give_up - time.monotonic(), application.exit)

    application = question.application
    try:
        # In a thread of its own, since the caller may be inside an event loop.
        return application.run(set_alarm, in_thread=True)
    except EOFError:
        return None


def ask_text(prompt: str, start: str = "", *, several_lines: bool = False) -> str | None:
    screen = create_output(sys.stderr)
    box = questionary.text(prompt, start, multiline=several_lines, instruction="", output=screen)
    typed: str | None = _run_prompt(box)
    return typed


def _title(number: int, option: Mapping[str, Any]) -> str:
    title = f"{number}. {one_line(option['label'])}"
    if option["recommended"]:
        title += " (Recommended)"
    return f"{title} ({option['effect']})" if option.get("effect") else title


def _bind_number_keys(menu: questionary.Question) -> questionary.Question:
    """Makes typing an option's number move to it. Without it, `2` and Enter pick the first."""
    controls = menu.application.layout.find_all_controls()
    control = next(each for each in controls if isinstance(each, InquirerControl))
    rows = {str(choice.value): row for row, choice in enumerate(control.choices)}
    typed = ""

    def move(event: KeyPressEvent) -> None:
        nonlocal typed
        # "1" then "2" moves to option 12 if there is one, and otherwise to option 2.
        typed = typed + event.data if typed + event.data in rows else event.data
        control.pointed_at = rows.get(typed, control.pointed_at)

    keys = menu.application.key_bindings
    assert isinstance(keys, KeyBindings)
    for digit in "0123456789":
        keys.add(digit, eager=True)(move)
    return menu


def pick(
    introduction: Sequence[str],
    options: Sequence[Mapping[str, Any]],
    *,
    careful: bool,
    multiple: bool = False,
    free_text: bool = False,
    give_up: float = math.inf,
) -> Picked | None:
    """Shows the options, and returns what was picked, or None if the person gave no answer.

    When `careful`, the cursor starts on no option, so that a stray Enter chooses nothing.
    """
    choices = [
        questionary.Choice(
            _title(number, option),
            number,
            description=one_line(option["description"]) or None,
        )
        for number, option in enumerate(options, 1)
    ]
    if free_text:
        choices.append(questionary.Choice("None of these…", _OTHER))
    start = next((n for n, option in enumerate(options, 1) if option["recommended"]), 1)
    if careful and not multiple:
        choices.insert(0, questionary.Choice("(move to an option)", _UNDECIDED))
        start = _UNDECIDED
    if careful:
        # Keys that were pressed before the question showed are not an answer to it.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    print(printable("\n".join(introduction)), file=sys.stderr, flush=True)
    prompt = "Your answer:"
    chosen: list[int] | None = []
    while chosen in ([], [_UNDECIDED]):
        screen = create_output(sys.stderr)
        if multiple:
            menu = questionary.checkbox(prompt, choices, output=screen)
            chosen = _run_prompt(_bind_number_keys(menu), give_up)
        else:
            default = next(choice for choice in choices if choice.value == start)
            menu = questionary.select(prompt, choices, default, output=screen)
            one = _run_prompt(_bind_number_keys(menu), give_up)
            chosen = None if one is None else [one]
    if not chosen:
        return None
    if _OTHER not in chosen:
        return Picked(chosen)
    words = ask_text(prompt)
    if not words or not words.strip():
        return None
    return Picked([number for number in chosen if number != _OTHER], words)
