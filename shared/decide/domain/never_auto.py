"""Wording that makes a question destructive, whatever kind its sender claimed."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

# Each gap is bounded, so matching takes time in proportion to the text.
_GAP = r"[^\n?!]{0,80}?"
_ERASE = (
    r"\b(?:delet(?:e|es|ing|ion)|remov(?:e|es|ing|al)|eras(?:e|es|ing)|wip(?:e|es|ing)"
    r"|purg(?:e|es|ing)|destroy(?:s|ing)?|shred(?:s|ding)?|nuk(?:e|es|ing))\b"
)
_STORED = (
    r"(?:files?|folders?|director(?:y|ies)|dirs?|data|datasets?|databases?|dbs?|tables?|rows?"
    r"|records?|backups?|snapshots?|buckets?|volumes?|disks?|branch(?:es)?|repos?|logs?"
    r"|repositor(?:y|ies)|accounts?|users?|clusters?|everything|production|prod)\b"
)
_PATH = r"(?:[~.]{0,2}/[\w.*]|[\w*.-]{1,80}/(?!\w)|[\w*/-]{1,80}\.[a-z]\w{0,6}\b)"

SHIPPED: dict[str, str] = {
    "deleting files or data": (
        rf"{_ERASE}{_GAP}(?:\b{_STORED}|(?<=[\s`'\"]){_PATH})"
        rf"|\b{_STORED} (?:\w+ ){{0,4}}?be (?:\w+ )?(?:deleted|removed|erased|wiped|purged"
        r"|destroyed|dropped|truncated)\b"
        r"|\bdelete from\b|\bflush(?:all|db)\b|\b(?:terraform|tofu|pulumi) destroy\b"
        rf"|\boverwrit(?:e|es|ing)\b{_GAP}\b(?:prod|production|databases?|dbs?|backups?)\b"
        r"|\bkubectl delete\b|\bgit (?:reset --hard|clean -\w{0,5}f)"
    ),
    "rm -rf": rf"\brm (?:{_GAP} )?(?:-[a-z]{{0,5}}[rf][a-z]{{0,5}}|--recursive|--force)\b",
    "force-push": (
        rf"\bforce[-_ ]?push|\bpush\b{_GAP}(?:--force|\s-[a-z]?f\b|\s\+\w|\bwith force\b)"
    ),
    "dropping or truncating tables": (
        rf"\b(?:drop(?:s|ping)?|truncat(?:e|es|ing))\b{_GAP}"
        r"\b(?:tables?|databases?|dbs?|schemas?|columns?|collections?)\b"
        r"|\btruncate [\w.\"]{1,80} ?(?:;|cascade\b)|\bdropdb\b"
    ),
}
# A cheap first look: most questions hold none of these, and skip the patterns above.
_HINTS = (
    "delet", "remov", "eras", "wip", "purg", "destroy", "shred", "nuk", "flush", "git ", "rm ",
    "push", "overwrit", "drop", "truncat",
)  # fmt: skip


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def _plain(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(dict.fromkeys(range(8208, 8213), "-"))
        text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    return " ".join(text.lower().split())


def match(texts: Iterable[str], extra: Sequence[str] = ()) -> str | None:
    """The name of the first pattern that any of the texts matches."""
    text = "\n".join(map(_plain, texts))
    shipped = SHIPPED.items() if any(hint in text for hint in _HINTS) else ()
    for name, pattern in (*shipped, *((pattern, pattern) for pattern in extra)):
        if _compiled(pattern).search(text):
            return name
    return None
