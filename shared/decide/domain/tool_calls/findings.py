"""`Finding` is one effect of a tool call, together with the rules that could allow it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

Words = tuple[str, ...]
EffectKind = Literal["read", "write", "delete", "run", "network", "publish", "unknown"]
Preset = Literal["read", "edit", "build", "publish"]
"""A built-in group of effects that one rule can allow."""
Zone = Literal["project", "build output", "temporary", "outside"]
Guard = Literal[
    "secret", "protected", "outside", "default branch", "package", "sandbox", "plan", "destructive",
    "unreadable",
]  # fmt: skip
"""Why an effect always needs a person."""
Offer = Words | Literal["exact", "tool", "folder", "domain"] | None
"""The rule to suggest to an approver: a command prefix, another kind of rule, or None."""
NO_POSITION = -1
"""The position of something that is not among the command's words, so no prefix includes it."""


class Invocation(NamedTuple):
    """The first words of a command, against which a rule's prefix is matched."""

    words: Words
    shortest: int = 1
    """The fewest of those words that a prefix must have to cover the effect."""


@dataclass(frozen=True, slots=True)
class Finding:
    kind: EffectKind
    target: str
    says: str = ""
    """The effect in words, like "runs the tests". Empty for files, which are summed up later."""
    zone: Zone | None = None
    """Where its target lies, if that is a path."""
    guard: Guard | None = None
    danger: str | None = None
    """If it is destructive, what kind of command makes it so."""
    presets: tuple[Preset, ...] = ()
    """The presets that allow it. The first is suggested to the approver."""
    invocations: tuple[Invocation, ...] = ()
    """The command that has this effect, and the wrappers that start that one."""
    required_word_at: int | None = None
    """The position of a word that a prefix must include to allow it, such as `-i` in `sed -i`.

    With None, any prefix of the command does. With `NO_POSITION`, no prefix does.
    """
    offer: Offer = "exact"
    """The rule to suggest if it has no preset."""
    needs_a_rule: bool = True
    """False for an effect that is harmless by itself, such as entering a directory."""


def require_word_at(position: int | None, findings: Iterable[Finding]) -> list[Finding]:
    """Sets `required_word_at` on each finding that does not have it yet."""
    if position is None:
        return list(findings)
    return [
        replace(e, required_word_at=position) if e.required_word_at is None else e for e in findings
    ]
