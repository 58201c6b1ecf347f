"""Reads a shell command line with bash's grammar, to find the commands that it would run."""

import re
import shlex
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from decide.domain import limits

Words = tuple[str, ...]

_BASH = Language(tree_sitter_bash.language())
_MOST_NESTING = 200
"""Pipes and brackets in one line. The time to read it grows with the square of their number."""
_JOINS = ("program", "list", "pipeline")
_OPERATORS = ("&&", "||", ";", "|")
_TEXT = ("word", "number", "raw_string", "string", "string_content", '"', "concatenation")
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\$`]|\\[^\n$`])*\"""")
"""Quoted text in which nothing is substituted."""
_BARE = re.compile(r"[\w@%+=:,./^*?\[\]~-]*", re.ASCII)
"""What may stand outside quotes. A brace or backslash could disguise a word."""
_EXPANDED = re.compile(r"[*?\[]|^~|[=:]~")
"""What bash replaces by names of files."""
_SUBSCRIPT = re.compile(r"\[.*[$`]", re.DOTALL)
"""Built-in commands like `printf -v` run the substitution in 'a[$(id)]', despite its quotes."""
_NO_PROGRAM = re.compile(r"(?:time|coproc|in|do|done|then|else|elif|fi|esac)$|.*=")


class Line(NamedTuple):
    commands: list[Words]
    """The words of each command at any depth, with their quotes removed."""
    starts: list[Words]
    """For each command, its words up to the first whose value only the shell knows."""
    plain: bool
    """Whether those commands are all that it does, joined on one line by `&&`, `||`, `;` or `|`."""


class _Word(NamedTuple):
    text: str
    plain: bool
    exact: bool


@lru_cache(maxsize=256)
def read(line: str) -> Line:
    """What a command line runs. One that is too long to read runs nothing that is known."""
    if len(line) > limits.COMMAND_CHARS or sum(map(line.count, "|(`")) > _MOST_NESTING:
        return Line([], [], plain=False)
    line = line.strip(" \t\n")
    # To bash, other characters are letters. With one byte for each, the offsets fit the text.
    in_ascii = re.sub(r"[^\0-~]", "x", line)
    root = Parser(_BASH).parse(in_ascii.encode()).root_node
    commands = [_words(node, line, in_ascii) for node in _nodes(root) if node.type == "command"]
    plain = (
        not root.has_error
        and _only_joins_commands(root, in_ascii)
        and all(word.plain for words in commands for word in words)
        and all(words and words[0].exact for words in commands)
        and not any(_NO_PROGRAM.match(words[0].text) for words in commands)
    )
    return Line(
        commands=[tuple(word.text for word in words) for words in commands],
        starts=[tuple(e.text for e in takewhile(lambda w: w.exact, words)) for words in commands],
        plain=plain and 0 < len(commands) <= limits.COMMAND_PARTS,
    )


def _nodes(root: Node, inside: tuple[str, ...] | None = None) -> Iterator[Node]:
    """Every node in the order of the text. With `inside`, only nodes of those types are entered."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        if inside is None or node.type in inside:
            waiting += reversed(node.children)


def _only_joins_commands(root: Node, line: str) -> bool:
    """Whether the line is words and operators, with nothing but blanks between them."""
    position, after_a_word = 0, False
    for node in _nodes(root, inside=(*_JOINS, "command", "command_name")):
        if node.type in (*_JOINS, "command", "command_name"):
            continue
        is_a_word, gap = node.type in _TEXT, line[position : node.start_byte]
        if not (is_a_word or node.type in _OPERATORS) or gap.strip(" \t"):
            return False
        if is_a_word and after_a_word and not gap:
            return False  # The grammar has split what bash reads as one word.
        position, after_a_word = node.end_byte, is_a_word
    return position == len(line)


def _words(command: Node, line: str, in_ascii: str) -> list[_Word]:
    found = []
    for node in (
        *command.children_by_field_name("name"),
        *command.children_by_field_name("argument"),
    ):
        span = slice(node.start_byte, node.end_byte)
        bare = _QUOTED.sub("", in_ascii[span])
        try:
            [text] = shlex.split(line[span])
        except ValueError:
            found.append(_Word(line[span], plain=False, exact=False))
            continue
        plain = bool(_BARE.fullmatch(bare)) and not _SUBSCRIPT.search(text)
        found.append(_Word(text, plain, exact=not _EXPANDED.search(bare) and "$" not in bare))
    return found
