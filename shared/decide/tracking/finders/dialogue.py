"""What a person's turn may have settled: an option picked, an offer accepted, a choice stated."""

import re
from collections.abc import Sequence

from decide.tracking.finders import initiatives, picks, statements
from decide.tracking.finders.findings import Finding, split_rationale
from decide.tracking.finders.proposals import Offer, Proposal
from decide.tracking.finders.statements import Said
from decide.tracking.language import cues, moods, prose

_ACCEPTS = re.compile(
    r"(?:(?:ok|okay|great|good|cool|perfect|please|let'?s|that|this)\W+)*"
    r"(?:y(?:es|eah|ep|up)?\b|sure|ok\W*$|okay\W*$|agreed?\b|lgtm|makes sense|works for me|proceed"
    r"|(?:sounds|looks|would be|is|'s) (?:good|great|better|fine|right|awesome)"
    r"|go (?:ahead|for it|with (?:that|it|your))"
    r"|(?:can you )?(?:do|implement|apply) (?:that|it|this|the plan))",
    re.IGNORECASE,
)
_HEDGES = re.compile(
    r"\?$|n't\b|\b(?:no(?! problem)|not|nah|nope|never|but|instead|rather|if|unless|once|maybe"
    r"|later|skip|wait)\b",
    re.IGNORECASE,
)
_RETHINKS = re.compile(
    r"actually\b|or no\b|no,? wait|wait,? no|on second thought|scratch that|.{0,60}\binstead\b",
    re.IGNORECASE,
)
_CHANGED = ("now uses", "now shows", "now has", "instead of", "eplaced", "emoved", "dded")
_FEW_WORDS = 4


def candidates(text: str, proposals: Sequence[Proposal], reply: str) -> list[Finding]:
    """What this turn may have decided, the likeliest first.

    `proposals` are the other side's last turns, the latest first, and `reply` is its next one.
    """
    if not (said := statements.read(text)):
        return []
    opening = said[0]
    proposal = proposals[0]
    response = _pick(said, proposals)
    brief = len(prose.keywords(opening.text)) < _FEW_WORDS
    accepts = brief and not response and _accepts(opening)
    opening_is_spent = brief and (response or accepts)
    stated = list(statements.choices(said[1:] if opening_is_spent else said, proposal.asks))
    if accepts and proposal.offer:
        response = _accepted(opening.text, proposal.offer, reply)
    stated = [
        each
        for each in stated
        if not picks.names_an_option(each.content[:60])  # That says nothing without its menu.
        if prose.says_something(each.content)
    ]
    if not (candidates := [response, *stated] if response else stated):
        return []
    # The turn as a whole speaks for its first finding. Any further one must earn its place.
    candidates[0].features |= _surroundings(text, reply)
    for each in candidates[1:]:
        own = (name for name in each.features if name not in cues.NAMES)
        each.features = {"further", *(f"further:{name}" for name in own)}
    return candidates


def _surroundings(text: str, reply: str) -> set[str]:
    signs = {
        cues.size("turn", len(text), 25, 80, 400, 1500): True,
        "reply changes": any(map(reply[:1500].__contains__, _CHANGED)),
    }
    return {name for name, holds in signs.items() if holds}


def _pick(said: list[Said], proposals: Sequence[Proposal]) -> Finding | None:
    menu = proposals[0]
    quote = said[0].text
    if not (picks.may_pick(quote) or (said[1:] and picks.may_pick(said[1].text))):
        return None
    if rethinks := bool(_RETHINKS.match(quote)):
        menu = next((each for each in proposals if each.menu), menu)
    option = menu.picked(quote)
    # In "Not 1. Option 2." the pick is in the second sentence.
    if not option and said[1:] and said[1].point == said[0].point:
        quote = f"{quote} {said[1].text}"
        option = menu.picked(quote)
    if not option or menu.asks_for_a_fact:
        return None
    content = f"{menu.question} {option}" if menu.question and len(option) < 110 else option
    rationale = split_rationale(quote)[1]
    return Finding(prose.fitted(content), quote, rationale, rethinks, menu=menu.text)


def _accepts(opening: Said) -> bool:
    return bool(_ACCEPTS.match(opening.text)) and not _HEDGES.search(opening.text)


def _accepted(yes: str, offer: Offer, reply: str) -> Finding | None:
    content, reason = split_rationale(offer.action)
    content = _made_whole(content, reply)
    if not prose.says_something(content) or moods.of(content) == "chore":
        return None
    finding = Finding(content, yes, split_rationale(yes)[1] or reason, certain=offer.is_put_forward)
    finding.features = {"accepts"} | cues.classes(content)
    return finding


def _made_whole(content: str, reply: str) -> str:
    """Completes a vague statement, like "do that", from the assistant's reply to it."""
    content = prose.fitted(content)
    words = prose.keywords(content)
    if len(words) >= (6 if prose.leans(content) else 3):
        return content
    restated = initiatives.restatement(reply)
    if not restated or len((said := prose.keywords(restated)) - words) < 2:
        return content
    if not prose.says_something(content):
        return prose.fitted(restated)
    return prose.fitted(f"{content}: {restated}") if said & words else content
