"""The decisions of one conversation, whichever reader found them, and what replaced what."""

import hashlib
from collections import Counter, deque
from typing import Literal, NamedTuple, TypedDict

from decide.domain import limits
from decide.tracking.finders.findings import Finding
from decide.tracking.language import prose, topics
from decide.tracking.transcripts.places import Place

_REMEMBERED = 150
"""How many recent decisions a reversal or a mark is compared with. It keeps the time linear."""
_QUOTE_CHARS = 1000


class Tracked(TypedDict):
    id: str
    content: str
    rationale: str | None
    state: Literal["CURRENT", "SUPERSEDED"]
    message_index: int
    supersedes: str | None
    superseded_by: str | None
    quote: str
    speaker: str
    certain: bool


class Entry(NamedTuple):
    """A decision, with what is needed to tell whether later words mean it."""

    decision: Tracked
    words: frozenset[str]
    kept: frozenset[str]
    """Its words, without those that name what it does away with."""
    topics: frozenset[str]
    menu: int | None
    turn: int
    by_person: bool

    @property
    def stands(self) -> bool:
        return self.decision["state"] == "CURRENT"


class Log:
    def __init__(self) -> None:
        self.decisions: list[Tracked] = []
        self.latest_first: deque[Entry] = deque(maxlen=_REMEMBERED)
        self.turn = 0
        """How many times a person has spoken."""
        self._history = ""
        self._anchors = Counter[str]()

    def at(self, place: Place) -> None:
        """Moves on to a message."""
        self.here = place
        if place.history != self._history:
            self._history = place.history
            self._anchors = Counter[str]()
        if place.message.by_person:
            self.turn += 1

    def add(self, finding: Finding, replaces: Entry | None = None) -> Entry:
        """Adds a decision of the message at hand."""
        anchor = finding.anchor or finding.quote
        self._anchors[anchor] += 1
        name = f"{self.here.history} {self._anchors[anchor]} {anchor}"
        decision: Tracked = {
            "id": hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16],
            "content": finding.content,
            "rationale": finding.rationale and finding.rationale[:_QUOTE_CHARS],
            "state": "CURRENT",
            "message_index": self.here.number,
            "supersedes": None,
            "superseded_by": None,
            "quote": finding.quote[:_QUOTE_CHARS],
            "speaker": self.here.message.speaker[: limits.NAME_CHARS],
            "certain": finding.certain,
        }
        words = prose.keywords(finding.content)
        menu = hash(finding.menu) if finding.menu else None
        about = topics.of_words(words, finding.content)
        if replaces:
            old = replaces.decision
            old["state"] = "SUPERSEDED"
            old["superseded_by"] = decision["id"]
            decision["supersedes"] = old["id"]
            about = about or replaces.topics
        kept = words - prose.keywords(finding.old) if finding.old else words
        entry = Entry(decision, words, kept, about, menu, self.turn, self.here.message.by_person)
        self.decisions.append(decision)
        self.latest_first.appendleft(entry)
        return entry

    def remove(self, guess: Entry) -> None:
        """Takes out a recent guess."""
        self.latest_first.remove(guess)
        recent = reversed(range(len(self.decisions)))
        del self.decisions[next(at for at in recent if self.decisions[at] is guess.decision)]

    def answered(self, menu: str) -> Entry | None:
        """The standing decision that answers this question, if there is one."""
        key = hash(menu)
        return next((each for each in self.latest_first if each.menu == key and each.stands), None)

    def mark(self, what: str, state: str) -> None:
        """Gives the decision that a person names the state that they say it has."""
        words = prose.keywords(what) - {"decision", "choice"}
        about = topics.of(what)
        fits = [
            (len(words & each.words) + len(about & each.topics) / 4 if words else 1, each)
            for each in self.latest_first
            if each.decision["state"] != state
        ]
        score, meant = max(fits, key=lambda pair: pair[0], default=(0, None))
        if not (score and meant):
            return
        meant.decision["state"] = "CURRENT" if state == "CURRENT" else "SUPERSEDED"
        for other in self.latest_first:
            if other.decision["supersedes"] == meant.decision["id"]:
                other.decision["supersedes"] = meant.decision["superseded_by"] = None
