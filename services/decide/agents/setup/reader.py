"""For `decide setup --track`, chooses the reader: what finds the decisions in transcripts.

A reader is a model, or the offline rules, which send nothing anywhere.
"""

import shutil
from functools import partial

import click

from decide.agents.hooks.hook_run import Runtime
from decide.client.identity import runtime_mark
from decide.client.prompts import person_at_terminal
from decide.tracking.model_reader import readers
from decide.tracking.model_reader.readers import Reader

_RUNTIME_READERS = {"claude-code": "claude", "codex": "codex"}


def choose_reader(runtime: Runtime, named: Reader | None, may_ask: bool) -> list[str]:
    """Saves the reader that was named, or that the person agrees to. Returns the lines to print."""
    name = _RUNTIME_READERS[runtime]
    title = readers.TITLES[name]
    if not (named or readers.chosen()) and may_ask and person_at_terminal():
        named = readers.offer(name, partial(click.confirm, err=True))
    lines = [readers.remember(named, agent_mark=runtime_mark())] if named else []
    chosen = readers.chosen() or readers.OFFLINE
    if chosen == readers.OFFLINE:
        lines.append(
            "Transcripts are read offline, which finds few decisions for certain. To send their "
            f"prose to {title}'s own model: decide setup {runtime} --track --reader {name}"
        )
    elif chosen != named:
        lines.append(f"Transcripts are read by {chosen.shown}.")
    if chosen in (Reader("claude"), Reader("codex")) and not shutil.which(chosen.name):
        lines.append(f"⚠ `{chosen.name}` is not on PATH, so the hook may not find it.")
    return lines
