"""Rules out most texts for a group of patterns in one pass, where `re` would take one for each."""

import re
from collections.abc import Iterable

import re2
import regex

_IN_A_PATTERN = r"\\.|\[(?:\\.|[^\]])*\]"
"""An escaped character or a character class, in which a parenthesis is only a character."""
_LOOKAROUND = regex.compile(
    rf"(?:{_IN_A_PATTERN})(*SKIP)(*FAIL)|(?=\(\?<?[=!])(\((?:{_IN_A_PATTERN}|(?1)|[^()])*\))"
)
_POSSESSIVE = regex.compile(rf"(?:{_IN_A_PATTERN})(*SKIP)(*FAIL)|\+\+")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def widened(pattern: str) -> str:
    """The pattern without the lookarounds and possessives that RE2 lacks, so it matches more."""
    return _POSSESSIVE.sub("+", _LOOKAROUND.sub("", pattern)).replace("{,", "{0,")


class Prefilter:
    """A group of patterns, widened and compiled by RE2.

    They must have no backreferences, and no letters outside ASCII.
    """

    def __init__(self, patterns: Iterable[str]) -> None:
        joined = "|".join(f"(?:{pattern})" for pattern in patterns)
        self._pattern = re2.compile(f"(?m){widened(joined)}".encode())

    def may_match(self, text: str) -> bool:
        """False only if no pattern matches. The text's only whitespace is spaces and newlines."""
        # To RE2, a letter or digit outside ASCII is not part of a word.
        if not text.isascii() and any(map(str.isalnum, _NOT_ASCII.findall(text))):
            return True
        return bool(self._pattern.search(text.encode(errors="surrogatepass")))
