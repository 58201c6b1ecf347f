"""The flags that make a `git` or `rm` command destroy something, however they are spelt or placed.

A prefix rule covers whatever words follow it, so these are read from the command's words and not
from its text.
"""

from collections.abc import Iterable
from typing import NamedTuple

from decide.domain.tool_calls.shell import Words


class _Flags(NamedTuple):
    letters: str = ""
    names: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()

    def are_among(self, words: Words) -> bool:
        return any(map(self._is_one, words))

    def _is_one(self, word: str) -> bool:
        if word.startswith("--") and word != "--":
            # Both programs take the start of a long flag for all of it.
            return any(each.startswith(word) or word.startswith(each) for each in self.names)
        if word.startswith("-"):
            return any(letter in word for letter in self.letters)
        return word in self.arguments


_EVERY_FILE = (".", "./", ":/", "*")
_OF_RM = _Flags("rRf", ("--recursive", "--force"))
_OF_GIT = {
    "push": _Flags("fd", ("--force", "--delete", "--prune", "--mirror")),
    "reset": _Flags("", ("--hard",)),
    "clean": _Flags("f", ("--force",)),
    "checkout": _Flags("f", ("--force",), _EVERY_FILE),
    "restore": _Flags("", (), _EVERY_FILE),
    "switch": _Flags("f", ("--force", "--discard-changes")),
    "branch": _Flags("dDf", ("--delete", "--force")),
    "stash": _Flags("", (), ("drop", "clear")),
}
_TAKES_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")


def name_of_any(commands: Iterable[Words]) -> str | None:
    """What the first destructive one of these commands does, in the words of a refusal."""
    for words in filter(None, commands):
        program = words[0].rpartition("/")[2]
        if program == "rm" and _OF_RM.are_among(words[1:]):
            return "rm -rf"
        if program == "git" and _destroys_in_git(words[1:]):
            return "discarding work in git"
    return None


def _destroys_in_git(words: Words) -> bool:
    while words and words[0].startswith("-"):
        words = words[2:] if words[0] in _TAKES_A_VALUE else words[1:]
    if not words or words[0] not in _OF_GIT:
        return False
    verb, rest = words[0], words[1:]
    replaces_a_branch = verb == "push" and any(each.startswith((":", "+")) for each in rest)
    return replaces_a_branch or _OF_GIT[verb].are_among(rest)
