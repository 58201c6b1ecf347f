"""Prompts a person directly: with a picker, numbered text on a terminal, or a chat callback."""

import os
import select
import sys
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from decide.client import typed_replies
from decide.client.identity import runtime_mark
from decide.client.steps import Steps
from decide.domain.text import hanging, indented, one_line, printable

Chat = Callable[[str], str | Awaitable[str | None] | None]
"""Shows the text to a person, and returns their reply; None if nobody is there."""

_TRIES = 5


class Prompt(NamedTuple):
    question: str
    context: str
    options: Sequence[Mapping[str, Any]]
    careful: bool
    """For a destructive question: no option is preselected, and a partial label is refused."""
    give_up: float
    """The deadline, as a `time.monotonic()` value."""

    @property
    def time_left(self) -> float | None:
        return None if self.give_up == float("inf") else max(self.give_up - time.monotonic(), 0)


class Heard(NamedTuple):
    choice: int | None = None
    someone_there: bool = False
    """Whether anyone replied. What they said may have been an objection to the default."""


def person_at_terminal() -> bool:
    """Whether a person can be prompted. Under an agent's runtime, the agent would reply."""
    streams = (sys.stdin, sys.stderr)
    return (
        all(each and not each.closed and each.isatty() for each in streams) and not runtime_mark()
    )


def ask(prompt: Prompt, chat: Chat | None, terminal: bool) -> Steps[Heard]:
    if terminal and person_at_terminal():
        if os.environ.get("TERM", "dumb") != "dumb":
            return Heard((yield partial(_pick, prompt)))
        chat = chat or partial(_read_typed_reply, prompt)
    return (yield from _ask_in_text(prompt, chat)) if chat else Heard()


def _introduction(prompt: Prompt) -> list[str]:
    context = ["", indented(prompt.context.strip("\n"), 2), ""] if prompt.context.strip() else []
    return [hanging(prompt.question, 2), *context]


def _pick(prompt: Prompt) -> int | None:
    from decide.client import picker

    picked = picker.pick(
        _introduction(prompt), prompt.options, careful=prompt.careful, give_up=prompt.give_up
    )
    return picked.chosen[0] if picked else None


def _read_typed_reply(prompt: Prompt, text: str) -> str | None:
    print(printable(text), end=" ", file=sys.stderr, flush=True)
    ready, _, _ = select.select([sys.stdin], [], [], prompt.time_left)
    return (sys.stdin.readline() or None) if ready else None


def _ask_in_text(prompt: Prompt, chat: Chat) -> Steps[Heard]:
    menu = [
        f"  {number}. {one_line(option['label'])}"
        + (f": {hanging(option['description'], 5)}" if option["description"] else "")
        for number, option in enumerate(prompt.options, 1)
    ]
    instruction = f"Reply with a number or {'the whole label' if prompt.careful else 'a label'}:"
    text = "\n".join([*_introduction(prompt), *menu, instruction])
    has_replied = False
    labels = [option["label"] for option in prompt.options]
    for _ in range(_TRIES):
        if not isinstance(reply := (yield partial(_call_chat, chat, text)), str):
            break
        if choice := typed_replies.read(reply, labels, careful=prompt.careful):
            return Heard(choice, True)
        has_replied |= bool(reply.strip())
        text = "\n".join(
            ["That does not name one option.", _introduction(prompt)[0], *menu, instruction]
        )
    return Heard(None, has_replied)


def _call_chat(chat: Chat, text: str) -> object:
    try:
        return chat(text)
    except EOFError:
        return None
