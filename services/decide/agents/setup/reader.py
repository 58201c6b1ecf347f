"""For `decide setup --track`, chooses the reader: what finds the decisions in transcripts.

A reader is a model, or the offline rules, which send nothing anywhere.
"""

import shutil

import click

from decide.agents.hooks.hook_run import Runtime
from decide.client.identity import runtime_mark
from decide.client.prompts import person_at_terminal
from decide.tracking.model_reader import readers
from decide.tracking.model_reader.readers import Reader

_RUNTIME_READERS = {"claude-code": ("claude", "Claude Code"), "codex": ("codex", "Codex")}


def choose_reader(runtime: Runtime, named: Reader | None, may_ask: bool) -> list[str]:
    """Saves the reader that was named, or that the person agrees to. Returns the lines to print."""
    name, title = _RUNTIME_READERS[runtime]
    if not (named or readers.chosen()) and may_ask and person_at_terminal():
        offer = (
            f"Offline, few decisions can be found for certain. {title}'s own model finds most.\n"
            "It would be sent the prose of each transcript that is tracked on this machine, with "
            f"credentials masked, under your sign-in.\nHave {title} read them?"
        )
        named = Reader(name) if click.confirm(offer, err=True) else readers.OFFLINE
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
