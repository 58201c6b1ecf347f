"""What an assistant says that it does, and the choices that it makes by itself."""

import re
from collections.abc import Iterable, Iterator

from decide.tracking.finders import reversals
from decide.tracking.finders.findings import Finding, split_rationale
from decide.tracking.language import cues, prose

READ = 4000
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
_CARRYING_OUT = re.compile(
    r"^implement\w* (?:this|that|it|the (?:\w+ )?plan)\b[^:,]{0,40}?(?::| by| with) ", re.IGNORECASE
)
_THEN = re.compile(r",? (?:and )?then ")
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
_AGAINST = frozenset(("chore", "fault", "looks", "doubt"))


def choice(turn: str) -> Finding | None:
    """The choice in an assistant's turn that is likeliest to last, if it made any."""
    best, most = None, 0.0
    for found in deeds(turn, _MARKS):
        said = found.content.lower()
        signs = {name for name, pattern in _SIGNS.items() if pattern.search(said)}
        against = cues.classes(said) & _AGAINST
        weight = len(signs) - len(against) / 2
        if "instead" in signs:
            weight += 1  # It names the alternative, so it counts twice.
        if weight > most:
            found.features |= {f"own:{name}" for name in signs | against}
            best, most = found, weight
    if best:
        reversals.note(best)
    return best


def deeds(turn: str, marks: Iterable[str]) -> Iterator[Finding]:
    """What the assistant does or did, in the sentences that hold one of these lower-case marks."""
    if not (marks := tuple(filter(turn[:READ].lower().__contains__, marks))):
        return

    def marked(text: str) -> bool:
        return any(map(text.lower().__contains__, marks))

    lines = filter(marked, prose.without_code(turn[:READ]).split("\n"))
    for sentence in filter(marked, prose.sentences("\n".join(lines))):
        if deed := _deed(sentence) or (sentence if _NOW.search(sentence) else ""):
            content, rationale = split_rationale(deed)
            if _is_whole(content := prose.fitted(content), sentence):
                yield Finding(content, sentence, rationale, features={"own"})


def restatement(reply: str, request: frozenset[str]) -> str | None:
    """What the assistant says it will do, as it opens its reply to a request in these words."""
    found = []
    for position, sentence in enumerate(prose.sentences(reply[:700])[:5]):
        if (deed := _deed(sentence)) and _is_whole(deed, sentence):
            words = prose.keywords(deed)
            score = min(len(words), 6) / 2 - position
            if words & request:
                score += 1
            found.append((score, deed))
    return max(found)[1] if found else None


def _deed(sentence: str) -> str:
    acts = _ACTS.match(sentence)
    return _CARRYING_OUT.sub("", _THEN.split(sentence[acts.end() :])[0]) if acts else ""


def _is_whole(deed: str, sentence: str) -> bool:
    substantial = len(prose.keywords(deed)) >= 3 and prose.says_something(deed)
    return substantial and not sentence.endswith("?")
