"""Turns a word into the arguments that a program gets: braces, `~`, and splitting at blanks."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from decide.domain import limits
from decide.domain.tool_calls.arguments import SOME_WORD, Argument
from decide.domain.tool_calls.shell.quoting import Unreadable

_MAX_ARGUMENTS = 200
_BRACES = re.compile(r"\{([^{},]*(?:,[^{},]*)+)\}")
_OTHER_BRACES = re.compile(r"\A[^{]*+\{(?>.*?(?:,|\.\.)).*\}", re.DOTALL)
_WILDCARD = re.compile(r"[*?]|\A[^\[]*+\[.+\]", re.DOTALL)
_HIDDEN = "\0"


class Piece(NamedTuple):
    """A part of a word, with its variable or substitution filled in."""

    value: Argument
    quoted: bool
    is_written: bool = False
    """Whether the line itself has this text, so that braces and `~` mean something in it."""


def joined(pieces: Sequence[Piece], home: str) -> Argument:
    """The value of an assignment or a here-document, which is never split."""
    text = "".join(each.value.text for each in pieces)
    if len(text) > limits.COMMAND_CHARS:
        raise Unreadable("it is too long")
    known = all(each.value.known for each in pieces)
    is_glob = any(each.value.is_glob for each in pieces)
    return _with_home(Argument(text, known, is_glob), _written(pieces), home)


def arguments(pieces: Sequence[Piece], home: str) -> list[Argument]:
    text = "".join(each.value.text for each in pieces)
    if len(text) > limits.COMMAND_CHARS:
        raise Unreadable("it is too long")
    if not all(each.value.known for each in pieces):
        may_split = any(not (each.quoted or each.value.known) for each in pieces)
        has_braces = bool(_OTHER_BRACES.search(_written(pieces)))
        return [Argument(text, known=False, may_split=may_split or has_braces)]
    if re.fullmatch(r"\{\d+\.\.\d+\}", _written(pieces)):
        return [Argument(SOME_WORD)]
    substituted = "".join(e.value.text for e in pieces if not (e.quoted or e.is_written))
    if re.search(r"\s", substituted):
        if len(pieces) > 1:
            return [Argument(text, known=False, may_split=True)]
        words = re.findall(r"[^ \t\n]+", text)
        return [Argument(each, is_glob=bool(_WILDCARD.search(each))) for each in words]
    if not text and not any(each.quoted for each in pieces):
        return []
    bare = "".join(_HIDDEN * len(e.value.text) if e.quoted else e.value.text for e in pieces)
    is_glob = any(each.value.is_glob for each in pieces) or bool(_WILDCARD.search(bare))
    return [
        _with_home(Argument(each, is_glob=is_glob), written, home)
        if not _OTHER_BRACES.search(written)
        else Argument(each, known=False, may_split=True)
        for each, written in _without_braces(text, _written(pieces))
    ]


def _written(pieces: Sequence[Piece]) -> str:
    """The word with every character hidden that is quoted, or comes from a substitution."""
    return "".join(
        each.value.text if each.is_written and not each.quoted else _HIDDEN * len(each.value.text)
        for each in pieces
    )


def _without_braces(text: str, written: str) -> list[tuple[str, str]]:
    """`a.{js,ts}` as `a.js` and `a.ts`, each with its `_written` form."""
    done: list[tuple[str, str]] = []
    waiting = [(text, written)]
    while waiting:
        text, written = waiting.pop()
        if len(done) + len(waiting) > _MAX_ARGUMENTS:
            raise Unreadable("it has too many arguments")
        if not (match := _BRACES.search(written)):
            done.append((text, written))
            continue
        start, end = match.span()
        position = end - 1
        for choice in reversed(match[1].split(",")):
            span = slice(position - len(choice), position)
            position = span.start - 1
            new_text = text[:start] + text[span] + text[end:]
            waiting.append((new_text, written[:start] + choice + written[end:]))
    return done


def _with_home(argument: Argument, written: str, home: str) -> Argument:
    if written == "~" or written.startswith("~/"):
        return argument._replace(text=home + argument.text[1:])
    # `~ana`, `X=~/a` and zsh's `=ls` also stand for paths.
    if re.match(r"~|=[A-Za-z\0]|\w+=~|.*:~", written):
        return argument._replace(known=False)
    return argument
