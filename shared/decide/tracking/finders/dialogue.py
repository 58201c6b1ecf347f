"""Infers decisions from a person's turn: an option picked, a suggestion accepted, a choice made."""

import re
from collections.abc import Sequence

from decide.tracking.finders import initiatives, picks, statements
from decide.tracking.finders.findings import Finding, split_rationale
from decide.tracking.finders.proposals import Offer, Proposal
from decide.tracking.finders.statements import Sentence
from decide.tracking.language import cues, moods, prose

_ACCEPTS = re.compile(
    r"(?:(?:ok|okay|great|good|cool|perfect|please|let'?s|that|this)\W+)*"
    r"(?:y(?:es|eah|ep|up)?\b|sure|ok\W*$|okay\W*$|agreed?\b|lgtm|makes sense|works for me|proceed"
    r"|(?:sounds|looks|would be|is|'s) (?:good|great|better|fine|right|awesome)"
    r"|go (?:ahead|for it|with (?:that|it|your))"
    r"|(?:can you )?(?:do|implement|apply) (?:that|it|this|the plan))",
    re.IGNORECASE,
)
"""Matches an opening that agrees: "yes", "OK, sounds good", "go ahead", "do that"."""
_HEDGES = re.compile(
    r"\?$|n't\b|\b(?:no(?! problem)|not|nah|nope|never|but|instead|rather|if|unless|once|maybe"
    r"|later|skip|wait)\b",
    re.IGNORECASE,
)
_RETHINKS = re.compile(
    r"actually\b|or no\b|no,? wait|wait,? no|on second thought|scratch that|.{0,60}\binstead\b",
    re.IGNORECASE,
)
_REPORTS_A_CHANGE = ("now uses", "now shows", "now has", "instead of", "eplaced", "emoved", "dded")
"""Some lack their first letter, so as to match both "Added" and "added"."""
_FEW_WORDS = 4


def candidates(text: str, proposals: Sequence[Proposal], reply: str) -> list[Finding]:
    """What this turn may have decided, the likeliest first.

    `proposals` are the other side's last turns, the latest first, and `reply` is its next one.
    """
    if not (said := statements.read(text)):
        return []
    opening = said[0]
    proposal = proposals[0]
    response = _find_pick(said, proposals)
    brief = len(prose.keywords(opening.text)) < _FEW_WORDS
    accepts = brief and not response and _accepts(opening)
    opening_only_responds = brief and (response or accepts)
    stated = list(statements.choices(said[1:] if opening_only_responds else said, proposal.asks))
    if accepts and proposal.offer:
        response = _build_acceptance(opening.text, proposal.offer, reply)
    stated = [
        each
        for each in stated
        if not picks.names_an_option(each.content[:60])  # "Option 2" alone states nothing.
        if prose.is_specific(each.content)
    ]
    if not (candidates := [response, *stated] if response else stated):
        return []
    # Only the first candidate gets the whole turn's features. The others' features are prefixed
    # with "further", so that the classifier weighs them separately.
    candidates[0].features |= _context_features(text, reply)
    for each in candidates[1:]:
        own = (name for name in each.features if name not in cues.NAMES)
        each.features = {"further", *(f"further:{name}" for name in own)}
    return candidates


def _context_features(text: str, reply: str) -> set[str]:
    signs = {
        cues.size_feature("turn", len(text), 25, 80, 400, 1500): True,
        "reply changes": any(map(reply[:1500].__contains__, _REPORTS_A_CHANGE)),
    }
    return {name for name, holds in signs.items() if holds}


def _find_pick(said: list[Sentence], proposals: Sequence[Proposal]) -> Finding | None:
    """Finds the listed option that the turn's first or second sentence picks."""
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
    return Finding(prose.format_statement(content), quote, rationale, rethinks, menu=menu.text)


def _accepts(opening: Sentence) -> bool:
    return bool(_ACCEPTS.match(opening.text)) and not _HEDGES.search(opening.text)


def _build_acceptance(yes: str, offer: Offer, reply: str) -> Finding | None:
    content, reason = split_rationale(offer.action)
    content = _complete_from_reply(content, reply)
    if not prose.is_specific(content) or moods.classify(content) == "chore":
        return None
    finding = Finding(content, yes, split_rationale(yes)[1] or reason, certain=offer.awaits_a_yes)
    finding.features = {"accepts"} | cues.find_classes(content)
    return finding


def _complete_from_reply(content: str, reply: str) -> str:
    """Completes a vague statement, like "do that", from the assistant's reply to it."""
    content = prose.format_statement(content)
    words = prose.keywords(content)
    if len(words) >= (6 if prose.refers_back(content) else 3):
        return content
    restated = initiatives.restatement(reply)
    if not restated or len((said := prose.keywords(restated)) - words) < 2:
        return content
    if not prose.is_specific(content):
        return prose.format_statement(restated)
    return prose.format_statement(f"{content}: {restated}") if said & words else content
