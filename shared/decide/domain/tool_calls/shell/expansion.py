"""Turns a word into the arguments that a program gets: braces, `~`, and splitting at blanks."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from decide.domain import limits
from decide.domain.tool_calls.arguments import HARMLESS_WORD, Argument
from decide.domain.tool_calls.shell.quoting import Unreadable

_MAX_ARGUMENTS = 200
_BRACE_LIST = re.compile(r"\{([^{},]*(?:,[^{},]*)+)\}")  # {js,ts}
_ANY_BRACES = re.compile(r"\A[^{]*+\{(?>.*?(?:,|\.\.)).*\}", re.DOTALL)  # Also {a..z}
_WILDCARD = re.compile(r"[*?]|\A[^\[]*+\[.+\]", re.DOTALL)  # *, ? or [abc]
_MASK = "\0"


class Piece(NamedTuple):
    """A part of a word, with its variable or substitution filled in."""

    value: Argument
    quoted: bool
    is_literal: bool = False
    """Whether the text is typed in the line. Braces and `~` expand only in such text."""


def expand_unsplit(pieces: Sequence[Piece], home: str) -> Argument:
    """The value of an assignment or a here-document, which is never split."""
    text = "".join(each.value.text for each in pieces)
    if len(text) > limits.COMMAND_CHARS:
        raise Unreadable("it is too long")
    known = all(each.value.known for each in pieces)
    is_glob = any(each.value.is_glob for each in pieces)
    return _expand_tilde(Argument(text, known, is_glob), _mask_inert_text(pieces), home)


def expand_word(pieces: Sequence[Piece], home: str) -> list[Argument]:
    """The arguments that a word becomes. One with `known=False` has a value only at run time."""
    text = "".join(each.value.text for each in pieces)
    if len(text) > limits.COMMAND_CHARS:
        raise Unreadable("it is too long")
    if not all(each.value.known for each in pieces):
        may_split = any(not (each.quoted or each.value.known) for each in pieces)
        has_braces = bool(_ANY_BRACES.search(_mask_inert_text(pieces)))
        return [Argument(text, known=False, may_split=may_split or has_braces)]
    if re.fullmatch(r"\{\d+\.\.\d+\}", _mask_inert_text(pieces)):
        return [Argument(HARMLESS_WORD)]  # The numbers of `{1..9}` are all equally harmless.
    substituted = "".join(e.value.text for e in pieces if not (e.quoted or e.is_literal))
    if re.search(r"\s", substituted):
        if len(pieces) > 1:
            return [Argument(text, known=False, may_split=True)]
        words = re.findall(r"[^ \t\n]+", text)
        return [Argument(each, is_glob=bool(_WILDCARD.search(each))) for each in words]
    if not text and not any(each.quoted for each in pieces):
        return []
    bare = "".join(_MASK * len(e.value.text) if e.quoted else e.value.text for e in pieces)
    is_glob = any(each.value.is_glob for each in pieces) or bool(_WILDCARD.search(bare))
    return [
        _expand_tilde(Argument(each, is_glob=is_glob), masked, home)
        if not _ANY_BRACES.search(masked)
        else Argument(each, known=False, may_split=True)
        for each, masked in _expand_braces(text, _mask_inert_text(pieces))
    ]


def _mask_inert_text(pieces: Sequence[Piece]) -> str:
    """The word with `_MASK` for each quoted or substituted character, so patterns skip it."""
    return "".join(
        each.value.text if each.is_literal and not each.quoted else _MASK * len(each.value.text)
        for each in pieces
    )


def _expand_braces(text: str, masked: str) -> list[tuple[str, str]]:
    """Expands `a.{js,ts}` to `a.js` and `a.ts`, each paired with its masked form."""
    done: list[tuple[str, str]] = []
    remaining = [(text, masked)]
    while remaining:
        text, masked = remaining.pop()
        if len(done) + len(remaining) > _MAX_ARGUMENTS:
            raise Unreadable("it has too many arguments")
        if not (match := _BRACE_LIST.search(masked)):
            done.append((text, masked))
            continue
        start, end = match.span()
        position = end - 1
        for choice in reversed(match[1].split(",")):
            span = slice(position - len(choice), position)
            position = span.start - 1
            new_text = text[:start] + text[span] + text[end:]
            remaining.append((new_text, masked[:start] + choice + masked[end:]))
    return done


def _expand_tilde(argument: Argument, masked: str, home: str) -> Argument:
    if masked == "~" or masked.startswith("~/"):
        return argument._replace(text=home + argument.text[1:])
    # `~ana`, `X=~/a` and zsh's `=ls` also stand for paths.
    if re.match(r"~|=[A-Za-z\0]|\w+=~|.*:~", masked):
        return argument._replace(known=False)
    return argument
