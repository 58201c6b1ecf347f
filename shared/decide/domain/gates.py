"""Reads which of a question's options approve and which refuse.

A gate is a question that can be refused. Any other question is a plain choice. The reading is
stored with the question, so a later redaction or release never changes what an option means.
"""

import re
from collections.abc import Collection, Sequence
from typing import Literal

from decide.domain.kinds import GATE_KINDS, Kind
from decide.domain.text import folded

Meaning = Literal["approves", "refuses", "unclear"]

_END = r"(?![\w-])"
_REFUSAL = re.compile(
    r"(?:no|nope|nein|non|não|nee|nej|nie|нет|ні|いいえ|否|不|아니요|아니오|cancel|stop)"
    r"(?:$|[,.!;:]| [-–—(])"
    rf"|(?:don't|dont|do not|never|not (?:yet|now|today)|no (?:thanks|way)|no-go|abort(?:ed)?"
    rf"|reject(?:ed)?|den(?:y|ied)|declined?|refuse|disapprove|wait|hold off|do nothing){_END}"
)
# These refuse only where the question wants a yes or a no. "No cache" can be a choice of cache.
_SOFT_REFUSAL = re.compile(
    rf"(no|not|keep|leave|skip|hold|later|postpone|defer|pause|cancel|stop|block|halt){_END}"
)
_YES = re.compile(
    r"(?:yes|yep|ok|okay|sure|approved?|allow|accept|confirm|proceed|continue|go ahead|go$|do it"
    rf"|ja|oui|s[íìi]|sim|tak|да|так|はい|是|예|네){_END}"
)
_ALTERNATIVES = re.compile(r"(?:^|[.?!:,] )(?:which|what|how|where|when|who)\b|\bor\b(?! not\b)")
_FIRST_VERB = re.compile(
    r"(?:^|[.!:] )(?:(?:should|shall|can|may|do) (?:i|we) |(?:\w+ ){1,4}?to )?(\w+)[^.!:]{0,200}\?"
)


def offers_alternatives(question: str) -> bool:
    """Whether the question asks which of several, and not for a yes or a no."""
    return bool(_ALTERNATIVES.search(folded(question)))


def meanings(
    question: str, labels: Sequence[str], kind: Kind, approve: Collection[int]
) -> tuple[Meaning, ...]:
    """What each option of a gate means. A plain choice has no meanings."""
    numbers = range(1, len(labels) + 1)
    if approve:
        return tuple("approves" if number in approve else "refuses" for number in numbers)
    plain = [re.sub(r"^\W+", "", folded(label).replace("’", "'")) for label in labels]
    yes_or_no = not offers_alternatives(question)
    # In "Cancel all subscriptions?", the option "Cancel" is the yes.
    asked = folded(question)
    own_verbs = {asked.partition(" ")[0], *_FIRST_VERB.findall(asked)} if yes_or_no else set()
    refusing = {n for n in numbers if _refuses(plain[n - 1], yes_or_no, own_verbs)}
    if kind not in GATE_KINDS and (not refusing or len(labels) < 2):
        return ()

    others = set(numbers) - refusing
    approving = {
        n for n in others if _YES.match(plain[n - 1]) or plain[n - 1].partition(" ")[0] in own_verbs
    }
    if kind == "destructive":
        rest_approve = bool(refusing) and len(others) == 1
    else:
        rest_approve = not yes_or_no or (bool(refusing) and not approving)
    if rest_approve:
        approving = others
    return tuple(
        "refuses" if n in refusing else "approves" if n in approving else "unclear" for n in numbers
    )


def _refuses(label: str, yes_or_no: bool, own_verbs: Collection[str]) -> bool:
    soft = _SOFT_REFUSAL.match(label)
    if soft and soft[1] in own_verbs and soft[1] not in ("no", "not"):
        return False
    return bool(_REFUSAL.match(label) or (soft and yes_or_no))


def consequence(meaning: Meaning | None, has_work: bool) -> str:
    """What an option does, for the person about to choose it. A plain choice has no meaning."""
    if has_work:
        return (
            "keeps the work held" if meaning in ("refuses", "unclear") else "lets the work go ahead"
        )
    return {"approves": "approves", "refuses": "refuses", "unclear": "does not approve"}.get(
        meaning or "", ""
    )
