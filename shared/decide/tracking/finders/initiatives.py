"""Finds the choices that an assistant makes unasked, such as "I switched the parser to lxml"."""

import re
from collections.abc import Iterator

from decide.tracking.finders.findings import Finding, split_rationale
from decide.tracking.language import prose

_MAX_CHARS = 4000
"""How many characters of a turn are read."""
_VERBS = (
    "(?:switch|replac|renam|convert|refactor|chang|updat|mov|migrat|us|add|remov|mak|creat|revert"
    "|(?:re)?introduc|implement|rewr[io]t|patch|fix|build|collaps|appl[yi]|simplif[yi]|wir|set"
    "|extend|split|merg|stor|extract|keep)"
)
# Matches up to the verb in "I'll replace X" or "Replaced X". A bare "Replace X" is only advice.
_BEFORE_AN_ACTION = re.compile(
    rf"(?={_VERBS}(?:ed|ing)\b)|(?:.{{0,40}}? )??(?:i(?:'ll|'m|'ve| will| am| have)?|let me) "
    rf"(?:now |also |going to )?(?={_VERBS}(?:e|ed|ing)?\b)",
    re.IGNORECASE,
)
_NOW = re.compile(r"\bnow (?:uses?|defaults?|works? like|stores?|picks?|loads?|reads?)\b")
_CHOICE_HINTS = (
    *("instead", "rather than", "now use", "now default", "now works like", "now store"),
    *("replac", "switch", "to use ", " using ", "renam", "convert"),
)
_SIGNS = {
    "instead": re.compile(r"\binstead\b|\brather than\b"),
    "means": re.compile(r"\b(?:to use|using)\b"),
    "swaps": re.compile(r"^(?:switch|replac|renam|convert|migrat)"),
    "now": _NOW,
}


def choice(turn: str) -> Finding | None:
    """Returns the action in an assistant's turn that has the most `_SIGNS` of a choice."""
    best = None
    most_signs = 0
    for finding in _find_actions(turn):
        said = finding.content.lower()
        signs = {name for name, pattern in _SIGNS.items() if pattern.search(said)}
        if len(signs) > most_signs:
            finding.features |= {f"own:{name}" for name in signs}
            best = finding
            most_signs = len(signs)
    return best


def _find_actions(turn: str) -> Iterator[Finding]:
    """What the assistant does or did, in the sentences that hold a sign of a choice."""
    if not (hints := tuple(filter(turn[:_MAX_CHARS].lower().__contains__, _CHOICE_HINTS))):
        return

    def has_a_hint(text: str) -> bool:
        return any(map(text.lower().__contains__, hints))

    lines = filter(has_a_hint, prose.without_code(turn[:_MAX_CHARS]).split("\n"))
    for sentence in filter(has_a_hint, prose.sentences("\n".join(lines))):
        if action := _extract_action(sentence) or (sentence if _NOW.search(sentence) else ""):
            content, rationale = split_rationale(action)
            if _is_complete_statement(content := prose.format_statement(content), sentence):
                yield Finding(content, sentence, rationale, certain=False, features={"own"})


def restatement(reply: str) -> str | None:
    """Returns the action that a reply opens with, preferring early and detailed sentences."""
    findings = []
    for position, sentence in enumerate(prose.sentences(reply[:700])[:5]):
        if (action := _extract_action(sentence)) and _is_complete_statement(action, sentence):
            findings.append((min(len(prose.keywords(action)), 6) / 2 - position, action))
    return max(findings)[1] if findings else None


def _extract_action(sentence: str) -> str:
    acts = _BEFORE_AN_ACTION.match(sentence)
    return sentence[acts.end() :] if acts else ""


def _is_complete_statement(action: str, sentence: str) -> bool:
    substantial = len(prose.keywords(action)) >= 3 and prose.is_specific(action)
    return substantial and not sentence.endswith("?")
