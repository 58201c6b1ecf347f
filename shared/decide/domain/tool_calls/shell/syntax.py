"""The syntax tree of a bash command line. Syntax that has no node here becomes `Unsupported`."""

from typing import NamedTuple


class Text(NamedTuple):
    text: str
    quoted: bool


class Variable(NamedTuple):
    name: str
    quoted: bool
    edited_as: str = ""
    """The source text of an expansion that alters the value, like `${name%.txt}`. Else empty."""


class Substitution(NamedTuple):
    """`$(...)`, or with `is_file` the file that `<(...)` stands for."""

    script: "Script"
    source: str
    quoted: bool
    is_file: bool = False


class Unsupported(NamedTuple):
    """A statement, or a part of a word, that is not understood."""

    source: str
    commands: "Script"
    """The commands that were found inside it."""


Part = Text | Variable | Substitution | Unsupported
Word = tuple[Part, ...]
"""One shell word before expansion: `a"$b"` is a `Text` and a `Variable`."""


class Redirect(NamedTuple):
    operator: str
    """A here-document or here-string has `<<`, and its text as the word."""
    word: Word


class Command(NamedTuple):
    assignments: tuple[tuple[str, Word], ...]
    words: tuple[Word, ...]


class Block(NamedTuple):
    script: "Script"
    is_subshell: bool = False
    is_optional: bool = False
    """Whether it may be skipped, like a branch of `if`."""


class Loop(NamedTuple):
    """`for VARIABLE in VALUES`, or with no variable a `while`, whose body starts with its test."""

    variable: str | None
    values: tuple[Word, ...]
    body: "Script"


class Step(NamedTuple):
    joined_by: str
    """What stands between it and the step before: `;`, `&`, `&&`, `||` or `|`."""
    statement: Command | Block | Loop | Unsupported
    redirects: tuple[Redirect, ...] = ()


Script = tuple[Step, ...]
