"""Parses the turn that a person replies to: its menu of options, or the one action it offers."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from decide.tracking.finders import picks
from decide.tracking.language import prose

TURN_TAIL_CHARS = 6000
"""Characters at the end of a turn in which a proposal is looked for."""

_ITEM = re.compile(
    r"^[ \t>|#*-]{0,12}(?:(?:option|approach|alternative) +([a-h1-9])\b(?! (?-i:[a-z]))[*:.)—– -]*"
    r"|\(?([a-h1-9])[.):][*]* +(?!(?-i:is |or |and )))(.+)\n*(.*)",
    re.IGNORECASE | re.MULTILINE,
)
"""Matches "Option A: text" or "1. text". Groups: the key (1 or 2), the text, the next line."""
_INLINE_ITEM = re.compile(r"(?:^| )\(?([a-dA-D1-4])\) (?!is )")
_EITHER = re.compile(
    r"\b(?:should|shall|want|prefer|like) (?:(?:i|we|me to|to) )?"
    r"([^?]{1,100}?),? or ([^?]{1,100})\?$",
    re.IGNORECASE,
)
"""Matches "Should I use X or Y?", and captures both alternatives."""
_FORMER_OR_LATTER = re.compile(r"(?:\w+,? ){0,3}?the (former|latter)\W*$", re.IGNORECASE)
_SUGGESTS = re.compile(r"^(?:or|shall i|should i|want me)\b|\b(?:option|with) \w\b", re.IGNORECASE)
_ASKS_FOR_A_FACT = re.compile(
    r"\b(?:(?:are|were|did) you|do you (?:see|get|have|run|use|mean))\b", re.IGNORECASE
)
_HEADS_A_LIST = re.compile(r"\boptions:?$", re.IGNORECASE)
_NEXT_COLUMN = re.compile(r" — [B-H][:)] ")
_OFFER = re.compile(
    r"\b(?:(?:would you like|do you want|want) (?:me )?to|(?:should|shall) (?:i|we)"
    r"|if you (?:want|like|'d like),? i (?:can|could|will)|i(?:'d| would)? (?:recommend"
    r"|suggest|propose)"
    r"|my recommendation(?: is)?:?|how about|what about|what if we"
    r"|(?P<remark>we (?:could|should|can)|i'd|let's))"
    r"\s+(?:also |that we |we |to )?",
    re.IGNORECASE,
)
"""Matches the lead-in to a suggestion: "Would you like me to", "I recommend", "we could"."""


class Offer(NamedTuple):
    action: str
    awaits_a_yes: bool
    """False for a passing remark, such as "So we can remove it"."""


@dataclass(frozen=True)
class Proposal:
    text: str

    @cached_property
    def menu(self) -> dict[str, str]:
        """The options that the turn lists, by letter or number. Of two lists, the later wins."""
        if "\n" not in self.text:
            return self._inline_menu()
        choices = {}
        text = prose.without_code(self.text)
        position = 0
        while item := _ITEM.search(text, position):
            words = prose.plain(item[3].replace("|", " — ")).strip(" —*")
            position = item.end(3)
            if _HEADS_A_LIST.search(words):
                choices[(item[1] or item[2]).lower()] = ""  # A question, whose options follow.
                continue
            words = _NEXT_COLUMN.split(words)[0]
            if len(words) < 40 and not (_ITEM.match(item[4]) or "?" in item[4]):
                words = f"{words.rstrip(':')}: {prose.plain(item[4])}".rstrip(": ")
            words = re.sub(r" ?\(recommended\)", "", words, flags=re.IGNORECASE)
            choices[(item[1] or item[2]).lower()] = re.sub(r"(?: —)+ ", " — ", words)
        # A numbered list may be a summary, so it counts only if the turn asks or names options.
        asks = "?" in text or re.search("option|approach|alternative", text, re.IGNORECASE)
        listed = {key: words for key, words in choices.items() if asks or key.isalpha()}
        return listed or self._inline_menu()

    def _inline_menu(self) -> dict[str, str]:
        """Options listed within a sentence, as in "Which: (a) cookies, or (b) tokens?"."""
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
        """The turn's first question that names a subject. "Which do you prefer?" names none."""
        asked = (each for each in self.sentences if each.endswith("?") and len(each) < 90)
        vague = prose.keywords("prefer sound good work best option think way direction")
        named = (each for each in asked if prose.keywords(each) - vague)
        return next((each for each in named if not _SUGGESTS.search(each)), "")

    @property
    def asks_for_a_fact(self) -> bool:
        """Whether its menu is one like "Which system are you on?", where a pick chooses nothing."""
        return bool(_ASKS_FOR_A_FACT.search(self.question))

    def picked(self, reply: str) -> str | None:
        """Returns the text of the option that the reply picks. "2" also picks option b."""
        if (side := _FORMER_OR_LATTER.match(reply)) and "not" not in reply.lower():
            either = next(filter(None, map(_EITHER.search, reversed(self.sentences))), None)
            if not either:
                return None
            return either[2] if side[1].lower() == "latter" else either[1]
        if not (key := picks.key(reply)):
            return None
        by_position = chr(ord("a") + int(key) - 1) if key.isdigit() else ""
        return self.menu.get(key, self.menu.get(by_position))

    @cached_property
    def offer(self) -> Offer | None:
        """The turn's last suggestion that names a specific action."""
        for sentence in reversed(prose.sentences(self.text[-1200:])[-8:]):
            if match := _OFFER.search(sentence):
                action = sentence[match.end() :].partition(", or ")[0]
                awaits_a_yes = not match["remark"] or match.start() == 0 or "?" in sentence
                if " or " in action and sentence.endswith("?"):
                    return None  # A yes does not say which.
                if named := self.picked(action):
                    return Offer(named, awaits_a_yes)
                keywords_needed = 2 if len(action.split()) > 3 else 1
                if len(prose.keywords(action) - prose.VAGUE) >= keywords_needed:
                    return Offer(action, awaits_a_yes)
        return None
