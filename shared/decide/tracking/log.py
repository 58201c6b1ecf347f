"""The decisions so far, and which earlier one a reversal or a mark means."""

import hashlib
from collections import Counter, deque
from itertools import islice
from typing import Literal, NamedTuple, TypedDict

from decide.domain import limits
from decide.tracking.finders import initiatives
from decide.tracking.finders.findings import Finding
from decide.tracking.language import prose, topics

_REMEMBERED = 150
"""How many recent decisions a reversal is compared with. The bound keeps the time linear."""
_ECHOES = 12
_RECENT_TURNS = 10
_DEEDS_LAST = 2
"""How many of the assistant's last turns are searched for something that is taken back."""
_QUOTE_CHARS = 1000
_ONLY_UNDOES = prose.keywords("revert undo put roll rollback never mind nevermind last pls")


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


class _Place(NamedTuple):
    message: int
    history: str
    """A digest of the conversation up to this message."""
    by_person: bool
    speaker: str


class _Known(NamedTuple):
    decision: Tracked
    words: frozenset[str]
    kept: frozenset[str]
    """Its words, without those that name what it does away with."""
    topics: frozenset[str]
    menu: int | None
    turn: int
    by_person: bool


class Log:
    def __init__(self) -> None:
        self.decisions: list[Tracked] = []
        self._latest_first: deque[_Known] = deque(maxlen=_REMEMBERED)
        self._turn = 0
        self._deeds: deque[tuple[_Place, str]] = deque(maxlen=_DEEDS_LAST)
        self._doubtful: _Known | None = None

    def at(self, index: int, history: str, by_person: bool, speaker: str) -> None:
        """Moves on to a message."""
        self._here = _Place(index, history, by_person, speaker)
        if by_person:
            self._turn += 1
        self._quotes = Counter[str]()
        self.marked = False

    def keep_in_mind(self, found: Finding) -> None:
        """Remembers a doubtful finding, which counts as a decision if the next turn undoes it."""
        self._doubtful = self._entry(found, self._here)

    def keep_deeds(self, turn: str) -> None:
        """Remembers what an assistant did, which counts as a decision if it is then undone."""
        place = self._here._replace(history=f"{self._here.history} deed")
        self._deeds.appendleft((place, turn[: initiatives.READ]))

    def _unlogged(self, found: Finding) -> _Known | None:
        """What a reversal takes back, when that was not counted as a decision at the time."""
        if found.points_back and found.features and self._doubtful:
            return self._doubtful if self._doubtful.turn == self._turn - 1 else None
        named = prose.keywords(found.old)
        for place, turn in self._deeds if named else ():
            for deed in initiatives.deeds(turn, named):
                # One word in three may be another name for the thing.
                holds = len(named & prose.keywords(deed.content)) / len(named) > 0.66
                if holds and not deed.content.startswith("Remov"):
                    logged = (each.decision["quote"] for each in self._latest_first)
                    return None if deed.quote[:_QUOTE_CHARS] in logged else self._entry(deed, place)
        return None

    def add(self, found: Finding) -> None:
        words = prose.keywords(found.content)
        logged = self._replaced(found, words) if found.reverses or found.menu else None
        logged = logged or (self._what_displaced(words, just_now=True) if found.restores else None)
        if logged and found.content.startswith(("Keep ", "Stick ")) and words <= logged.words:
            return  # "On second thought, keep X" leaves X as it stands.
        old = logged or (self._unlogged(found) if found.reverses else None)
        self._doubtful = None
        bare = not words or (found.points_back and words <= _ONLY_UNDOES)
        if self._is_echo(words, old) or (bare and not old):
            return
        if old and not logged:
            self._append(old)
        if old and bare:  # As "scratch that" is.
            found.content = prose.fitted(f"Dropped: {old.decision['content']}")
        new = self._entry(found, self._here)
        if old:
            old.decision["state"], old.decision["superseded_by"] = "SUPERSEDED", new.decision["id"]
            new.decision["supersedes"] = old.decision["id"]
            new = new._replace(topics=new.topics or old.topics)
        self._append(new)

    def _entry(self, found: Finding, place: _Place) -> _Known:
        self._quotes[found.quote] += 1
        name = f"{place.history} {self._quotes[found.quote]} {found.quote}"
        decision: Tracked = {
            "id": hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16],
            "content": found.content,
            "rationale": found.rationale and found.rationale[:_QUOTE_CHARS],
            "state": "CURRENT",
            "message_index": place.message,
            "supersedes": None,
            "superseded_by": None,
            "quote": found.quote[:_QUOTE_CHARS],
            "speaker": place.speaker[: limits.NAME_CHARS],
        }
        words, menu = prose.keywords(found.content), hash(found.menu) if found.menu else None
        about = topics.of_words(words, found.content)
        kept = words - prose.keywords(found.old) if found.old else words
        return _Known(decision, words, kept, about, menu, self._turn, place.by_person)

    def _append(self, known: _Known) -> None:
        self.decisions.append(known.decision)
        self._latest_first.appendleft(known)

    def mark(self, what: str, state: str) -> None:
        """Gives the decision that a person names the state that they say it has."""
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
        """Whether a finding with these words only repeats a decision that stands."""
        for age, known in enumerate(self._latest_first):
            if age == _ECHOES:
                break
            if known.decision["state"] != "CURRENT" or not words:
                continue
            shared = len(words & known.words)
            just_said = not self._here.by_person and known.turn == self._turn
            just_said &= known.decision["message_index"] < self._here.message
            if words == known.words or (words < known.words and known is not replaced):
                return True
            if just_said and known.by_person and (shared or replaced is known):
                return True
        return False

    def _what_displaced(self, words: frozenset[str], just_now: bool = False) -> _Known | None:
        """The current decision that replaced the one which these words go back to."""
        later: dict[str | None, _Known] = {}
        for known in islice(self._latest_first, 2 if just_now else None):
            if known.decision["state"] == "CURRENT":
                later[known.decision["supersedes"]] = known
            elif successor := later.get(known.decision["id"]):
                apart = words & known.words - successor.kept
                if (apart and words.isdisjoint(successor.kept - known.words)) or (
                    not just_now and len(words & known.words) > 1
                ):
                    return successor
        return None

    def _replaced(self, found: Finding, words: frozenset[str]) -> _Known | None:
        current = [
            each
            for each in self._latest_first
            if each.decision["state"] == "CURRENT"
            and (each.decision["message_index"] < self._here.message or not found.features)
        ]
        menu = hash(found.menu) if found.menu else None
        if same := [each for each in current if menu and each.menu == menu]:
            # A second pick may add to the first, unless a cue or a structured prompt says not.
            return same[0] if found.reverses or not found.features else None
        if not found.reverses or not current:
            return None
        outright = not found.features
        if found.points_back and (undone := self._what_displaced(words)):
            return undone
        # In "revert that, and use a file instead of a variable", the variable is not the point.
        named = prose.keywords(found.old if outright or not found.points_back else "")
        about = topics.of_words(words | named, found.content)

        def evidence(known: _Known) -> float:
            """How likely it is the one replaced: by an explicit reference, else topic and words."""
            if named:
                reference = len(named & known.kept) / len(named)
                enough = 0.75
                if about & known.topics:
                    enough = 0 if outright else 0.5
                return 4 * reference if reference >= enough else 0
            if about and known.topics and not about & known.topics:
                return 0
            score = 1.0 if about & known.topics else 0.0
            if outright or found.points_back:
                overlap = len(words & known.words) / max(min(len(words), len(known.words)), 1)
                score += 2 * overlap
            return score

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
