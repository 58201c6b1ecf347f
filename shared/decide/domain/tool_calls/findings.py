"""An effect of a tool call, together with what it takes to allow it."""

from dataclasses import dataclass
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


class Invocation(NamedTuple):
    """A command, as a rule's prefix sees it."""

    words: Words
    shortest: int = 1
    """The fewest words of a prefix that means this effect. `sed` does not mean `sed -i`."""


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
    by_prefix: bool = True
    """False if no prefix covers it, since the command's words do not tell of it."""
    offer: Offer = "exact"
    """What to offer if no preset covers it."""
    needs_a_rule: bool = True
    """False for one that is harmless by itself, such as entering a folder."""
