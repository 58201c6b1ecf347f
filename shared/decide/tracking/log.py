"""The decisions so far, and which earlier one a reversal or a mark means."""

import hashlib
from collections import Counter, deque
from typing import Literal, NamedTuple, TypedDict

from decide.tracking import prose, topics
from decide.tracking.findings import Finding

_REMEMBERED = 150
"""Decisions that a reversal is compared with. The bound keeps the time linear."""
_ECHOES = 12
_RECENT_TURNS = 10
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


class _Known(NamedTuple):
    decision: Tracked
    words: frozenset[str]
    topics: frozenset[str]
    menu: int | None
    turn: int
    by_person: bool


class Log:
    def __init__(self) -> None:
        self.decisions: list[Tracked] = []
        self._latest_first: deque[_Known] = deque(maxlen=_REMEMBERED)
        self._turn = 0
        self._doubtful: _Known | None = None

    def at(self, index: int, history: str, by_person: bool) -> None:
        """Moves on to a message. `history` is a digest of all before it."""
        self._index, self._history, self._by_person = index, history, by_person
        self._turn += by_person
        self._quotes = Counter[str]()
        self.marked = False

    def keep_in_mind(self, found: Finding) -> None:
        """It did not look like a decision. If the next turn takes it back, it was one."""
        asks = "asks" in found.features and "request" not in found.features
        if not (asks or "^inquiry" in found.features):
            self._doubtful = self._entry(found)

    def add(self, found: Finding) -> None:
        doubtful, self._doubtful = self._doubtful, None
        words = prose.keywords(found.content)
        old = self._replaced(found, words) if found.reverses or found.menu else None
        if (
            not old
            and found.points_back
            and found.features
            and doubtful
            and doubtful.turn == self._turn - 1
        ):
            self._append(old := doubtful)
        if self._is_echo(words, old) or not (words or old):
            return
        if old and not words:  # A bare "scratch that".
            found.content = prose.fitted(f"Dropped: {old.decision['content']}")
        new = self._entry(found)
        if old:
            old.decision["state"], old.decision["superseded_by"] = "SUPERSEDED", new.decision["id"]
            new.decision["supersedes"] = old.decision["id"]
            new = new._replace(topics=new.topics or old.topics)
        self._append(new)

    def _entry(self, found: Finding) -> _Known:
        self._quotes[found.quote] += 1
        name = f"{self._history} {self._quotes[found.quote]} {found.quote}"
        decision: Tracked = {
            "id": hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16],
            "content": found.content,
            "rationale": found.rationale and found.rationale[:_QUOTE_CHARS],
            "state": "CURRENT",
            "message_index": self._index,
            "supersedes": None,
            "superseded_by": None,
            "quote": found.quote[:_QUOTE_CHARS],
        }
        words, menu = prose.keywords(found.content), hash(found.menu) if found.menu else None
        about = topics.of_words(words, found.content)
        return _Known(decision, words, about, menu, self._turn, self._by_person)

    def _append(self, known: _Known) -> None:
        self.decisions.append(known.decision)
        self._latest_first.appendleft(known)

    def mark(self, what: str, state: str) -> None:
        """The person is trusted: what they mark has that state, whatever was inferred."""
        words = prose.keywords(what) - {"decision", "choice"}
        about = topics.of(what)
        fits = [
            (len(words & each.words) + len(about & each.topics) / 4 if words else 1, each)
            for each in self._latest_first
            if each.decision["state"] != state
        ]
        score, meant = max(fits, key=lambda pair: pair[0], default=(0, None))
        self.marked = True
        if not (score and meant):
            return
        meant.decision["state"] = "CURRENT" if state == "CURRENT" else "SUPERSEDED"
        for other in self._latest_first:
            if other.decision["supersedes"] == meant.decision["id"]:
                other.decision["supersedes"] = meant.decision["superseded_by"] = None

    def _is_echo(self, words: frozenset[str], replaced: _Known | None) -> bool:
        """Whether it only says again what stands already."""
        for age, known in enumerate(self._latest_first):
            if age == _ECHOES:
                break
            if known.decision["state"] != "CURRENT" or not words:
                continue
            shared = len(words & known.words)
            just_said = not self._by_person and known.turn == self._turn
            just_said &= known.decision["message_index"] < self._index
            if words == known.words or (words < known.words and known is not replaced):
                return True
            if just_said and known.by_person and (shared or replaced is known):
                return True
        return False

    def _replaced(self, found: Finding, words: frozenset[str]) -> _Known | None:
        current = [
            each
            for each in self._latest_first
            if each.decision["state"] == "CURRENT"
            and (each.decision["message_index"] < self._index or not found.features)
        ]
        menu = hash(found.menu) if found.menu else None
        if same := [each for each in current if menu and each.menu == menu]:
            # A second pick may add to the first, unless a cue or a structured prompt says not.
            return same[0] if found.reverses or not found.features else None
        if not found.reverses or not current:
            return None
        outright = not found.features
        # In "revert that, and use a file instead of a variable", the variable is not the point.
        named = prose.keywords(found.old if outright or not found.points_back else "")
        about = topics.of_words(words | named, found.content)

        def evidence(known: _Known) -> float:
            """An explicit reference counts most, then a shared topic, then shared words."""
            if named:
                reference = len(named & known.words) / len(named)
                return 4 * reference * (reference >= 0.75 or bool(about & known.topics))
            if about and known.topics and not about & known.topics:
                return 0
            overlap = len(words & known.words) / max(min(len(words), len(known.words)), 1)
            return bool(about & known.topics) + 2 * overlap * (outright or found.points_back)

        clues = words | named
        related = (
            e for e in current if not (clues.isdisjoint(e.words) and about.isdisjoint(e.topics))
        )
        best = max(related, key=evidence, default=None)  # Of equals, the most recent.
        if best and evidence(best) >= 0.5:
            return best
        last = current[0]
        unrelated = about and last.topics and not about & last.topics
        recent = self._turn - last.turn <= (_RECENT_TURNS if outright else 1)
        return last if found.points_back and recent and not named and not unrelated else None
