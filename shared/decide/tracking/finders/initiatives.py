"""What an assistant says that it does, and the choices that it makes by itself."""

import re
from collections.abc import Iterator

from decide.tracking.finders.findings import Finding, split_rationale
from decide.tracking.language import prose

_READ = 4000
"""How many characters of a turn are read."""
_VERBS = (
    "(?:switch|replac|renam|convert|refactor|chang|updat|mov|migrat|us|add|remov|mak|creat|revert"
    "|(?:re)?introduc|implement|rewr[io]t|patch|fix|build|collaps|appl[yi]|simplif[yi]|wir|set"
    "|extend|split|merg|stor|extract|keep)"
)
# A bare "Remove the folder" is advice to the person, and not something done.
_ACTS = re.compile(
    rf"(?={_VERBS}(?:ed|ing)\b)|(?:.{{0,40}}? )??(?:i(?:'ll|'m|'ve| will| am| have)?|let me) "
    rf"(?:now |also |going to )?(?={_VERBS}(?:e|ed|ing)?\b)",
    re.IGNORECASE,
)
_NOW = re.compile(r"\bnow (?:uses?|defaults?|works? like|stores?|picks?|loads?|reads?)\b")
_MARKS = (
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
    """The choice in an assistant's turn that is likeliest to last, if it made any."""
    best = None
    most = 0
    for finding in _deeds(turn):
        said = finding.content.lower()
        signs = {name for name, pattern in _SIGNS.items() if pattern.search(said)}
        if len(signs) > most:
            finding.features |= {f"own:{name}" for name in signs}
            best = finding
            most = len(signs)
    return best


def _deeds(turn: str) -> Iterator[Finding]:
    """What the assistant does or did, in the sentences that hold a sign of a choice."""
    if not (marks := tuple(filter(turn[:_READ].lower().__contains__, _MARKS))):
        return

    def marked(text: str) -> bool:
        return any(map(text.lower().__contains__, marks))

    lines = filter(marked, prose.without_code(turn[:_READ]).split("\n"))
    for sentence in filter(marked, prose.sentences("\n".join(lines))):
        if deed := _deed(sentence) or (sentence if _NOW.search(sentence) else ""):
            content, rationale = split_rationale(deed)
            if _is_whole(content := prose.fitted(content), sentence):
                yield Finding(content, sentence, rationale, certain=False, features={"own"})


def restatement(reply: str) -> str | None:
    """What the assistant says it will do, as it opens its reply."""
    findings = []
    for position, sentence in enumerate(prose.sentences(reply[:700])[:5]):
        if (deed := _deed(sentence)) and _is_whole(deed, sentence):
            findings.append((min(len(prose.keywords(deed)), 6) / 2 - position, deed))
    return max(findings)[1] if findings else None


def _deed(sentence: str) -> str:
    acts = _ACTS.match(sentence)
    return sentence[acts.end() :] if acts else ""


def _is_whole(deed: str, sentence: str) -> bool:
    substantial = len(prose.keywords(deed)) >= 3 and prose.says_something(deed)
    return substantial and not sentence.endswith("?")
