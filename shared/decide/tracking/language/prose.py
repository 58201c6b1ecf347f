"""The sentences that someone said, without code, quotations or pasted output."""

import re
from functools import lru_cache

_CODE = re.compile(
    r"^[ \t]*(`{3,}+|~{3,}+).*?(?:^[ \t]*\1[`~]*[ \t]*$|\Z)|```.{0,2000}?```", re.M | re.S
)
_NOT_SPEECH = re.compile(r"\s*(?:>|\$ |❯|⎿|//|@@|\+\+\+|at \S+:\d|[\[\]{}<│├└]|\d{4}-\d\d-\d\d)")
_BULLET = re.compile(r"\s*(?:#{1,6} |[-*•] |\d{1,2}[.)] )*")
_BREAK = re.compile(
    r" (?:(?<=[.!?] )|(?<=[.!?][\"”] ))(?<!e\.g\. )(?<!i\.e\. )(?<! vs\. )(?<! etc\. )"
)
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()]{1,300}\)")
_LOOSE_START = re.compile(r"^(?:[ ,;:!?–—]|[.-]+ )+")
_GO = re.compile(r"(?<=\w )Go\b")
_WORD = re.compile(r"[^\W_]+(?:'[a-z]+|\+\+|#)?")

_FILLER = """
a an the and or but so to of in on at by for from with as is are was were be been it its this that
these those i we you they he she my our your me us let let's lets i'll we'll i'd i'm we're it's
that's use using used go going do does did done not no yes ok okay will would should can could want
need like think just now then also please instead actually make have has get all any some more one
if when there here what which how about into than too very really decided chose switch switching
change changed back keep add new only don't up out them again after before better longer
"""
_STOP = frozenset(_FILLER.split())
_EMPTY = """
implement implementation proceed ahead approach plan start fix apply update sure possible sound good
nice fine way thing stuff code logic sense work follow following option
"""
VAGUE = frozenset(_EMPTY.split())
_OUTSIDER = re.compile(
    r"(?:\w+ ){0,2}(?:competitors?|vendors?|upstream|other teams?) (?:ha\w+ )?(?:\w+ed|chose)\b",
    re.I,
)
_DENIES = re.compile(r"\b(?:not?|never)\b|n['’]t\b", re.IGNORECASE)
_LEANS = re.compile(r"\b(?:this|that|it|these|those|them|both|back)\b")


def without_code(text: str, in_its_place: str = "\n") -> str:
    return _CODE.sub(in_its_place, text) if "```" in text or "~~~" in text else text


def _unlinked(text: str) -> str:
    return _LINK.sub(r"\1", text) if "](" in text else text


def plain(text: str) -> str:
    return " ".join(_unlinked(text).replace("**", "").replace("’", "'").split())


def sentences(text: str) -> list[str]:
    result = []
    for line in without_code(text).split("\n"):
        if line.strip() and not _NOT_SPEECH.match(line := _unlinked(line)):
            bullet = _BULLET.match(line)
            result += _BREAK.split(plain(line[bullet.end() if bullet else 0 :]))
    return [
        each.strip('"“” ') if each.count('"') < 3 and each[0] in '"“' else each
        for each in result
        if each
    ]


@lru_cache(64)  # Each step asks again about the few texts of the message at hand.
def words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall((_GO.sub("golang", text) if " Go" in text else text).lower()))


@lru_cache(64)
def keywords(text: str) -> frozenset[str]:
    kept = set(words(text)) - _STOP
    return frozenset({word[:-1] if word[-1] == "s" and len(word) > 3 else word for word in kept})


def of_outsiders(sentence: str) -> bool:
    """Whether a sentence tells what somebody else chose."""
    return bool(_OUTSIDER.match(sentence))


def denies(statement: str) -> bool:
    """Whether a statement says that something is not so."""
    return bool(_DENIES.search(statement))


def leans(statement: str) -> bool:
    """Whether a sentence may make sense only with what came before it."""
    return bool(_LEANS.search(statement.lower()))


def says_something(statement: str) -> bool:
    """Whether a sentence names a thing of its own. "Use that approach" names none."""
    named = len(keywords(statement) - VAGUE)
    return named >= 3 or (named > 0 and not leans(statement))


def fitted(text: str, width: int = 200) -> str:
    """The text as a decision's statement: capitalised, and cut at a word if it is too long."""
    # A flag or a dotfile keeps its first characters.
    text = _LOOSE_START.sub("", text.rstrip(" ,;:.!?-–—"))
    if len(text) > width:
        text = text[: width - 1].rsplit(" ", 1)[0].rstrip(" ,;:") + "…"
    first = text.split(" ", 1)[0]
    return (
        text[:1].upper() + text[1:]
        if first.replace("'", "").isalpha() and first.islower()
        else text
    )
