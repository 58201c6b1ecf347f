"""Splits a message into sentences and keywords, leaving out code, quotations and output."""

import re
from functools import lru_cache

_CODE = re.compile(
    r"^[ \t]*(`{3,}+|~{3,}+).*?(?:^[ \t]*\1[`~]*[ \t]*$|\Z)|```.{0,2000}?```", re.M | re.S
)
_NOT_SPEECH = re.compile(r"\s*(?:>|\$ |❯|⎿|//|@@|\+\+\+|at \S+:\d|[\[\]{}<│├└]|\d{4}-\d\d-\d\d)")
"""Matches the start of a quotation, shell prompt, comment, diff, stack frame or log line."""
_BULLET = re.compile(r"\s*(?:#{1,6} |[-*•] |\d{1,2}[.)] )*")
_SENTENCE_BREAK = re.compile(
    r" (?:(?<=[.!?] )|(?<=[.!?][\"”] ))(?<!e\.g\. )(?<!i\.e\. )(?<! vs\. )(?<! etc\. )"
)
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()]{1,300}\)")
_LEADING_PUNCTUATION = re.compile(r"^(?:[ ,;:!?–—]|[.-]+ )+")
_GO_LANGUAGE = re.compile(r"(?<=\w )Go\b")
_WORD = re.compile(r"[^\W_]+(?:'[a-z]+|\+\+|#)?")

_FILLER = """
a an the and or but so to of in on at by for from with as is are was were be been it its this that
these those i we you they he she my our your me us let let's lets i'll we'll i'd i'm we're it's
that's use using used go going do does did done not no yes ok okay will would should can could want
need like think just now then also please instead actually make have has get all any some more one
if when there here what which how about into than too very really decided chose switch switching
change changed back keep add new only don't up out them again after before better longer
"""
_STOP_WORDS = frozenset(_FILLER.split())
_VAGUE_WORDS = """
implement implementation proceed ahead approach plan start fix apply update sure possible sound good
nice fine way thing stuff code logic sense work follow following option
"""
VAGUE = frozenset(_VAGUE_WORDS.split())
_OUTSIDER = re.compile(
    r"(?:\w+ ){0,2}(?:competitors?|vendors?|upstream|other teams?) (?:ha\w+ )?(?:\w+ed|chose)\b",
    re.I,
)
_DENIES = re.compile(r"\b(?:not?|never)\b|n['’]t\b", re.IGNORECASE)
_BACK_REFERENCE = re.compile(r"\b(?:this|that|it|these|those|them|both|back)\b")


def without_code(text: str, in_its_place: str = "\n") -> str:
    return _CODE.sub(in_its_place, text) if "```" in text or "~~~" in text else text


def _strip_link_urls(text: str) -> str:
    return _LINK.sub(r"\1", text) if "](" in text else text


def plain(text: str) -> str:
    """Removes Markdown links and bold, and normalises apostrophes and whitespace."""
    return " ".join(_strip_link_urls(text).replace("**", "").replace("’", "'").split())


def sentences(text: str) -> list[str]:
    result = []
    for line in without_code(text).split("\n"):
        if line.strip() and not _NOT_SPEECH.match(line := _strip_link_urls(line)):
            bullet = _BULLET.match(line)
            result += _SENTENCE_BREAK.split(plain(line[bullet.end() if bullet else 0 :]))
    return [
        each.strip('"“” ') if each.count('"') < 3 and each[0] in '"“' else each
        for each in result
        if each
    ]


@lru_cache(64)  # Each step asks again about the few texts of the message at hand.
def words(text: str) -> tuple[str, ...]:
    return tuple(
        _WORD.findall((_GO_LANGUAGE.sub("golang", text) if " Go" in text else text).lower())
    )


@lru_cache(64)
def keywords(text: str) -> frozenset[str]:
    """Returns the lower-case words that are not stop words, each without a plural "s"."""
    kept = set(words(text)) - _STOP_WORDS
    return frozenset({word[:-1] if word[-1] == "s" and len(word) > 3 else word for word in kept})


def is_about_outsiders(sentence: str) -> bool:
    """Whether a sentence reports a third party's choice: "Our competitor switched to Vue"."""
    return bool(_OUTSIDER.match(sentence))


def denies(statement: str) -> bool:
    """Whether a statement says that something is not so."""
    return bool(_DENIES.search(statement))


def refers_back(statement: str) -> bool:
    """Whether a sentence has a word, such as "it" or "that", which points to earlier text."""
    return bool(_BACK_REFERENCE.search(statement.lower()))


def is_specific(statement: str) -> bool:
    """Whether a sentence names a thing of its own. "Use that approach" names none."""
    named = len(keywords(statement) - VAGUE)
    return named >= 3 or (named > 0 and not refers_back(statement))


def format_statement(text: str, width: int = 200) -> str:
    """Trims punctuation, capitalises, and cuts at a word if the text is over `width`."""
    # A flag or a dotfile keeps its first characters.
    text = _LEADING_PUNCTUATION.sub("", text.rstrip(" ,;:.!?-–—"))
    if len(text) > width:
        text = text[: width - 1].rsplit(" ", 1)[0].rstrip(" ,;:") + "…"
    first = text.split(" ", 1)[0]
    return (
        text[:1].upper() + text[1:]
        if first.replace("'", "").isalpha() and first.islower()
        else text
    )
