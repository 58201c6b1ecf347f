"""Signs, short of an outright phrase, that a choice replaces an earlier one."""

import re

from decide.tracking.finders.findings import Finding

_POINTS_BACK = re.compile(
    r"\b(?<!not )(?<!n't )(?<!or we )"
    r"(?:go(?:ing)? back(?= to\b(?!.*\b(?:bug|issue|question|task))|\W*$)"
    r"|revert (?:it|that|this|the|to|back)"
    r"|^revert|put (?:it|that|them) back|undo|roll ?back|change (?:in|of) plans?|changed my mind"
    r"|misspoke|never ?mind|(?:this|that) instead|^or no|^no wait|^wait,? no)\b"
)
_NAMES_THE_OLD = re.compile(
    r"\b(?:instead of|rather than|replaced?|removed?|drop|get rid of|do away with|stop using"
    r"|(?:change|switch|move)\b[^,.]{0,40}? from|(?:don'?t|do not) (?:want|like)(?: to use)?"
    r"|^(?:no\W+)+no) (?P<old>[^,;—]{1,60}?)"
    r"(?= (?:with|to|from|in|for|and|but|as|-) |[,;?—]|\.(?: |$)|$)"
)
_FOLDERS = re.compile(r"\S*/(?=\S)")
_STAYS = re.compile(r"\b(?:stays|keep|stick(?:ing)? (?:to|with)|stay (?:on|with))\b")
_TURNS = re.compile(r"\b(?:instead\b|^actually\b|(?:switch|stick) (?:to|with)\b)")


def points_back(sentence: str) -> bool:
    """Whether a sentence opens by taking back the last thing decided."""
    return bool(_POINTS_BACK.search(sentence[:60].lower()))


def note(found: Finding) -> None:
    said = found.quote.lower()
    found.restores = bool(_STAYS.search(said))
    if named := _NAMES_THE_OLD.search(said):
        found.reverses, found.old = True, _FOLDERS.sub("", named["old"])
    elif _TURNS.search(said):
        found.reverses = True
