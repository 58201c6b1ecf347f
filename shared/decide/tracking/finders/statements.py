"""The choices that a person may have stated in their own words, one for each point they make."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from decide.tracking.finders.findings import Finding, split_rationale
from decide.tracking.language import cues, moods, prose

_MAX_CHARS = 2500
"""How many characters of a turn are read. What runs on past that is pasted material."""
_MAX_SENTENCES = 16
_MAX_POINTS = 6
_WRAPPED = re.compile(r"\n +(?=[a-z])")
_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]) ")
_NEW_POINT = re.compile(
    r"(?:and |i |we |can we |can you )?(?:also|additionally|in addition)\b|plus\b", re.IGNORECASE
)
_SUPPOSES = re.compile(
    r"(?:(?:what )?if|suppose|imagine|assuming)\b.*\b(?:would|could|might)\b|maybe\b|perhaps\b"
)
_UNSETTLED = re.compile(r"n(?:'t|ot|ever)(?: yet| really)? (?:decid|chose|agree|settl|finali|sure)")
"""Matches "haven't decided", "not yet agreed" or "not sure"."""
_DATA_SYMBOL = re.compile(r"[\d:=_{}\[\]|]")
_MOOD_WEIGHTS = {"question": -9, "chore": -1, "report": 0, "request": 1.5}
_DECISIVE_CLASSES = frozenset(("reshape", "defer", "contrast"))
_STANDALONE_WEIGHT = 3


class Sentence(NamedTuple):
    text: str
    point: int
    """Numbers the points of a turn. A list item, a paragraph or an "also" starts a new one."""
    listed: bool
    mood: moods.Mood
    classes: set[str]

    @property
    def weight(self) -> float:
        """How much the sentence sounds like a decision."""
        signs = len(self.classes & _DECISIVE_CLASSES)
        if "undo" in self.classes:
            signs += 2
        return _MOOD_WEIGHTS.get(self.mood, 2) + signs


def read(turn: str) -> list[Sentence]:
    """Splits a person's turn into classified sentences."""
    statements: list[Sentence] = []
    point = 0
    for line in filter(None, _WRAPPED.sub(" ", prose.without_code(turn[:_MAX_CHARS])).split("\n")):
        listed = bool(_ITEM.match(line))
        point += 1
        for sentence in filter(_is_speech, prose.sentences(line)):
            if _NEW_POINT.match(sentence):
                point += 1
            statements.append(
                Sentence(
                    sentence, point, listed, moods.classify(sentence), cues.find_classes(sentence)
                )
            )
            if len(statements) == _MAX_SENTENCES:
                return statements
    return statements


def choices(said: list[Sentence], was_asked: bool) -> Iterator[Finding]:
    """Yields a candidate for each sentence that may state a choice, the likeliest first.

    `was_asked` says that the previous turn held a question, so list items may be answers.
    """
    weights = [each.weight for each in said]
    left = sorted(range(len(said)), key=weights.__getitem__, reverse=True)
    points: set[int] = set()
    while left and len(points) < _MAX_POINTS:
        at = left.pop(0)
        core = said[at]
        answers = core.listed and was_asked
        if not _may_be_a_decision(core, answers):
            continue
        content, rationale = split_rationale(moods.without_preamble(core.text))
        first = last = at
        # Join weaker adjacent sentences of the same point, which often name the subject.
        for other in (at + 1, at - 1, at + 2):
            adjoins = other in left and other in (first - 1, last + 1)
            if not (adjoins and -1 < weights[other] < _STANDALONE_WEIGHT):
                continue
            more = moods.without_preamble(said[other].text)
            fits = len(content) + len(more) < 197 and len(prose.keywords(more)) > 1
            if fits and said[other].point == core.point:
                left.remove(other)
                parts = [prose.format_statement(content), prose.format_statement(more)]
                content = ". ".join(parts if other > at else reversed(parts))
                first = min(first, other)
                last = max(last, other)
        content = prose.format_statement(content)
        signs = {"answers": answers, "same point": core.point in points}
        features = {name for name, holds in signs.items() if holds} | core.classes
        features |= {
            f"mood:{core.mood}",
            cues.size_feature("words", len(prose.keywords(content)), 2, 4, 8),
        }
        points.add(core.point)
        quote = " ".join(each.text for each in said[first : last + 1])
        yield Finding(content, quote, rationale, position=at, certain=False, features=features)


def _may_be_a_decision(said: Sentence, answers: bool) -> bool:
    if said.mood == "question" or prose.is_about_outsiders(said.text):
        return False
    text = said.text.lower()
    if _SUPPOSES.match(text) or _UNSETTLED.search(text) or "wonder" in text:
        return False
    return answers or said.mood not in ("report", "chore")


def _is_speech(sentence: str) -> bool:
    """Whether a sentence was written as prose, and is no pasted log, path or data."""
    if len(sentence) < 30:
        return "|" not in sentence and "=" not in sentence.partition(" ")[0]
    words_are_short = len(sentence) < 14 * sentence.count(" ")
    symbols_are_rare = len(sentence) > 12 * len(_DATA_SYMBOL.findall(sentence))
    return words_are_short and symbols_are_rare
