"""What the other side put forward: a menu of options, or one thing to say yes to."""

import re
from dataclasses import dataclass
from functools import cached_property

from decide.tracking import prose

LOOKED_AT = 6000
"""Characters at the end of a turn in which a proposal is looked for."""

_ITEM = re.compile(
    r"^[ \t>|#*-]{0,12}(?:(?:option|approach|alternative) +([a-h1-9])\b(?! (?-i:[a-z]))[*:.)—– -]*"
    r"|\(?([a-h1-9])[.):][*]* +(?!(?-i:is |or |and )))(.+)\n*(.*)",
    re.IGNORECASE | re.MULTILINE,
)
_INLINE_ITEM = re.compile(r"(?:^| )\(?([a-dA-D1-4])\) (?!is )")
_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_LEAD = (
    r"(?:(?:ok|okay|yes|yeah|yep|no|or|hmm+|so|then|actually|please|just|let'?s|i|we|i'd|think"
    r"|would|do|go|going|with|for|use|try|take|pick|choose|prefer|like|want|allow|implement"
    r"|the)\W+)*"
)
_AFTER_A_KEY = r"(?:is|and|or|but|please|pls|for|then|sounds|seems|looks|because|since)\b"
"""Before any other word a number counts things, as in "2 things to fix"."""
_PICK = re.compile(
    rf"{_LEAD}\(?(?:(?P<key>[b-h]|[1-9](?! (?!{_AFTER_A_KEY})[a-z])"
    r"|a(?!\s+\w)|(?-i:A)(?= (?:is|for|and|or|but|please)\b))"
    r"(?![\w'/-]|\.\w)|(?P<ordinal>first|second|third|fourth)(?= (?:one|option|approach)|\W*$))",
    re.IGNORECASE,
)
_NAMED_PICK = re.compile(r"\b(?:option|approach|alternative) #?([a-h1-9])\b", re.IGNORECASE)
_REJECTED = re.compile(
    r"n't\b|\b(?:not|what|why|how|explain|pros|about|vs|between)\b", re.IGNORECASE
)
_SUGGESTS = re.compile(r"^(?:or|shall i|should i|want me)\b|\boption \w\b", re.IGNORECASE)
_OFFER = re.compile(
    r"\b(?:(?:would you like|do you want|want) (?:me )?to|(?:should|shall) (?:i|we)"
    r"|if you (?:want|like|'d like),? i (?:can|could|will)|i(?:'d| would)? (?:recommend"
    r"|suggest|propose)"
    r"|my recommendation(?: is)?:?|how about|what about|what if we|we (?:could|should|can)"
    r"|i'd|let's)"
    r"\s+(?:also |that we |we |to )?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Proposal:
    text: str

    @cached_property
    def menu(self) -> dict[str, str]:
        """Options by key. Of two lists with the same keys, the later stands."""
        if "\n" not in self.text:
            return self._inline_menu()
        found = {}
        text, position = prose.without_code(self.text), 0
        while item := _ITEM.search(text, position):
            words, position = prose.plain(item[3].replace("|", " — ")).strip(" —*"), item.end(3)
            if len(words) < 40 and not _ITEM.match(item[4]):
                words = f"{words.rstrip(':')}: {prose.plain(item[4])}".rstrip(": ")
            words = re.sub(r" ?\(recommended\)", "", words, flags=re.IGNORECASE)
            found[(item[1] or item[2]).lower()] = re.sub(r"(?: —)+ ", " — ", words)
        # A numbered list is as often a summary of what was done.
        asks = "?" in text or re.search("option|approach|alternative", text, re.IGNORECASE)
        listed = {key: words for key, words in found.items() if asks or key.isalpha()}
        return listed or self._inline_menu()

    def _inline_menu(self) -> dict[str, str]:
        """As in "Which one: (a) cookies, or (b) tokens?"."""
        parts = _INLINE_ITEM.split(self.text) if ")" in self.text else []
        words = (re.split(r"[,;]? or$|[.?] |[,;.?]$", each.strip())[0] for each in parts[2::2])
        return dict(zip(map(str.lower, parts[1::2]), words, strict=True)) if len(parts) > 3 else {}

    @cached_property
    def sentences(self) -> list[str]:
        return prose.sentences(self.text)

    @property
    def asks(self) -> bool:
        return "?" in self.text

    @cached_property
    def question(self) -> str:
        """The one that names a subject, as "Which do you prefer?" does not."""
        asked = (each for each in self.sentences if each.endswith("?") and len(each) < 90)
        vague = prose.keywords("prefer sound good work best option think way direction")
        named = (each for each in asked if prose.keywords(each) - vague)
        return next((each for each in named if not _SUGGESTS.search(each)), "")

    def picked(self, reply: str) -> str | None:
        found = _NAMED_PICK.search(reply) or _PICK.match(reply)
        if not found or _REJECTED.search(reply[: found.end() + 12]):
            return None
        key = (found[1] or _ORDINALS[found[2].lower()]).lower()
        by_position = chr(ord("a") + int(key) - 1) if key.isdigit() else ""
        return self.menu.get(key) or self.menu.get(by_position)

    @cached_property
    def offer(self) -> str | None:
        """The last thing put forward that says what would be done."""
        for sentence in reversed(prose.sentences(self.text[-1200:])[-8:]):
            if found := _OFFER.search(sentence):
                action = sentence[found.end() :].partition(", or ")[0]
                if named := self.picked(action):
                    return named
                if len(prose.keywords(action) - prose.VAGUE) >= 1 + (len(action.split()) > 3):
                    return action
        return None
