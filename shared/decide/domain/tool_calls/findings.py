"""An effect of a tool call, together with what it takes to allow it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

Words = tuple[str, ...]
EffectKind = Literal["read", "write", "delete", "run", "network", "publish", "unknown"]
Preset = Literal["read", "edit", "build", "publish"]
Zone = Literal["project", "build output", "temporary", "outside"]
Guard = Literal[
    "secret", "protected", "outside", "default branch", "package", "sandbox", "plan", "destructive",
    "unreadable",
]  # fmt: skip
"""Why an effect always needs a person."""
Offer = Words | Literal["exact", "tool", "folder", "domain"] | None
"""A prefix, a kind of rule, or nothing."""
NO_WORD = -1
"""In place of a position: no prefix covers the effect, since the command's words do not show it."""


class Invocation(NamedTuple):
    """A command, as a rule's prefix sees it."""

    words: Words
    shortest: int = 1
    """The fewest of those words that a prefix must have to cover the effect."""


@dataclass(frozen=True, slots=True)
class Finding:
    kind: EffectKind
    target: str
    says: str = ""
    """It in plain words, like "runs the tests". A file has none, since files are counted."""
    zone: Zone | None = None
    """Where its target lies, if that is a path."""
    guard: Guard | None = None
    danger: str | None = None
    """If it is destructive, what kind of command makes it so."""
    presets: tuple[Preset, ...] = ()
    """The presets that cover it. The first is offered."""
    invocations: tuple[Invocation, ...] = ()
    """The command that has this effect, and the wrappers that start that one."""
    hinges_on: int | None = None
    """The position of the word that a prefix must have to cover it, such as `-i` for `sed`."""
    offer: Offer = "exact"
    """What to offer if no preset covers it."""
    needs_a_rule: bool = True
    """False for one that is harmless by itself, such as entering a folder."""


def hinging_on(position: int | None, findings: Iterable[Finding]) -> list[Finding]:
    """The findings, each hinging on the word at that position unless it hinges on another."""
    if position is None:
        return list(findings)
    return [replace(e, hinges_on=position) if e.hinges_on is None else e for e in findings]
