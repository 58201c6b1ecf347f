"""The list of decisions found in one conversation, and which of them superseded which."""

import hashlib
from collections import Counter, deque
from typing import Literal, NamedTuple, TypedDict

from decide.domain import limits
from decide.tracking.finders.findings import Finding
from decide.tracking.language import prose, topics
from decide.tracking.transcripts.places import Place

_MAX_RECENT = 150
"""How many recent decisions a reversal is compared with. The cap keeps the time linear."""
_QUOTE_CHARS = 1000


class Tracked(TypedDict):
    """A decision found in a transcript. `certain` is false if it was only inferred."""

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
    """A decision, with the keywords and topics by which later messages are matched to it."""

    decision: Tracked
    words: frozenset[str]
    kept: frozenset[str]
    """`words` without the rejected choice: for "use X instead of Y", without Y."""
    topics: frozenset[str]
    menu: int | None
    """A hash of the question that it answers, if any."""
    turn: int
    by_person: bool

    @property
    def stands(self) -> bool:
        return self.decision["state"] == "CURRENT"


class Log:
    def __init__(self) -> None:
        self.decisions: list[Tracked] = []
        self.latest_first: deque[Entry] = deque(maxlen=_MAX_RECENT)
        self.turn = 0
        """How many times a person has spoken."""
        self._history = ""
        self._anchors = Counter[str]()

    def move_to(self, place: Place) -> None:
        """Makes this the current message, to which `add` attributes decisions."""
        self.here = place
        if place.history != self._history:
            self._history = place.history
            self._anchors = Counter[str]()
        if place.message.by_person:
            self.turn += 1

    def add(self, finding: Finding, replaces: Entry | None = None) -> Entry:
        """Adds a decision of the current message. Its ID is stable as the transcript grows."""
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
        about = topics.find_in_keywords(words, finding.content)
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
        """Removes a recent decision that was only inferred."""
        self.latest_first.remove(guess)
        recent = reversed(range(len(self.decisions)))
        del self.decisions[next(at for at in recent if self.decisions[at] is guess.decision)]

    def answered(self, menu: str) -> Entry | None:
        """Returns the current decision that answers the question `menu`, if there is one."""
        key = hash(menu)
        return next((each for each in self.latest_first if each.menu == key and each.stands), None)

    def mark(self, what: str, state: str) -> None:
        """Applies "mark WHAT as STATE" to the recent decision that best matches `what`."""
        words = prose.keywords(what) - {"decision", "choice"}
        about = topics.find(what)
        scored = [
            (len(words & each.words) + len(about & each.topics) / 4 if words else 1, each)
            for each in self.latest_first
            if each.decision["state"] != state
        ]
        score, best = max(scored, key=lambda pair: pair[0], default=(0, None))
        if not (score and best):
            return
        best.decision["state"] = "CURRENT" if state == "CURRENT" else "SUPERSEDED"
        for other in self.latest_first:
            if other.decision["supersedes"] == best.decision["id"]:
                other.decision["supersedes"] = best.decision["superseded_by"] = None
