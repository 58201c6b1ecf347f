"""Classifies a sentence by what it does: ask, report, order a chore or state a choice.

An "order" shapes the product ("use Redis"). A "chore" is routine work ("run the tests").
"""

import re
from typing import Literal

Mood = Literal["question", "report", "chore", "request", "proposal", "wish", "rule", "order"]

_LEAD_IN = (
    r"(?:(?:ok|okay|y|yes(?! to)|yeah|yep|yup|hmm+|so|and|but|also|now|great|good|then|well"
    r"|actually|please|pls|just|alright|right|plus|finally|first|next|essentially|basically"
    r"|additionally|in addition|note that|go ahead and|for now|from now on|instead(?! of)"
    r"|(?:no )*no(?=[,:!]| (?:i|we|let|just|please|don)\b))\b(?:[\s,:!]|- )+)*"
)
_MODAL = (
    r"(?:let'?s|(?:can|could) (?:we|you)|i (?:think|guess|feel like)(?: that)?"
    r"|we (?:should(?! not)|need to|can(?! not))"
    r"|i(?: also)?(?: want|'d like| would like)(?: you| us)? to) "
)
_PREAMBLE = re.compile(rf"(?P<lead_in>{_LEAD_IN})(?:{_MODAL}{_LEAD_IN})*", re.IGNORECASE)
"""Matches filler ("OK, so") and then softeners ("I think we should") at a sentence's start."""
_QUESTION = re.compile(
    r"(?:what|whats|why|how|where|which|who|question|q)\b(?! about)"
    r"|(?:has|will|do|have|isn'?t|aren'?t|shouldn'?t) (?:i|we|you|there|they)\b"
    r"|(?:is|are|was|were|does|did|should(?! be| not)|would(?! be)|when (?:is|do|did))\b"
)
_ORDER_VERBS = """
use keep add remove drop delete rename move split merge replace switch change convert extract store
support allow make migrate put leave skip stick go get never always only don't dont do avoid stop
ensure return include exclude show hide build create implement introduce extend set default update
maintain disable enable group call name let separate combine limit require treat prefer start revert
expose save write initialize refactor organize pass load filter sort
"""
_CHORE_VERBS = """
run rerun commit push pull rebase test try retry check look take read review investigate verify
analyze analyse explain tell give help fix debug continue proceed restart open see find search list
summarize think figure address deploy install spin sync compare examine research document know
suggest dig walk draft
"""
_VERBS: dict[str, Mood] = dict.fromkeys(_ORDER_VERBS.split(), "order")
_VERBS |= dict.fromkeys(_CHORE_VERBS.split(), "chore")
_CHORE_PHRASE = re.compile(
    r"(?:add|write|update|create|build)\S* (?:\S+ ){0,3}?"
    r"(?:tests?|readme|docs?|document\w*|changelog|todo|task|issue|ticket|pr)\b"
    r"|(?:let me|move on|go (?:on|through|over)|keep going)\b"
)
"""Matches chores that start with one of `_ORDER_VERBS`: "add a test", "keep going"."""
_MOOD_PHRASE = re.compile(
    r"\b(?:(?P<request>(?:can|could) (?:we|you|it))"
    r"|(?P<proposal>let'?s|we'll|we(?: \w+)? (?:should|can|could|need|want|go|use|keep|will))"
    r"|(?P<wish>i(?:'d| would| also| really| just| do| don'?t| do not)* "
    r"(?:want|like|prefer|rather|need|go with)|(?:would be|is|i'm) (?:fine|better|enough))"
    r"|(?P<rule>should|shouldn'?t|must|needs? to|has to|have to|no need|stays))\b"
)
"""Matches "can we" (request), "let's" (proposal), "I prefer" (wish) or "must" (rule)."""
_MOOD_BY_GROUP: dict[str | None, Mood] = {
    each: each for each in ("request", "proposal", "wish", "rule")
}


def classify(sentence: str) -> Mood:
    said = sentence.lower()
    start, core = _find_preamble_ends(said)
    match = _MOOD_PHRASE.search(said)
    marked = _MOOD_BY_GROUP[match.lastgroup] if match else None
    if _QUESTION.match(said, start) or said.endswith("?"):
        return "question"
    ordered = _classify_imperative(said, core)
    return ordered if ordered == "chore" else marked or ordered or "report"


def without_preamble(sentence: str) -> str:
    """Strips a sentence to its choice: "OK, I think we should go with X" becomes "use X"."""
    said = sentence[_find_preamble_ends(sentence)[1] :]
    return f"use{said[7:]}" if said.startswith("go with ") else said or sentence


def _find_preamble_ends(text: str) -> tuple[int, int]:
    """Returns where the filler ends ("OK,"), and where the softeners end ("we should")."""
    match = _PREAMBLE.match(text)
    assert match
    return match.end("lead_in"), match.end()


def _classify_imperative(said: str, start: int) -> Mood | None:
    if _CHORE_PHRASE.match(said, start):
        return "chore"
    return _VERBS.get(said[start:].partition(" ")[0].rstrip(".,!:?"))
