"""Relates what the offline reader finds to the log: what it repeats, and what it replaces."""

from itertools import islice

from decide.tracking.finders.findings import Finding
from decide.tracking.language import prose, topics
from decide.tracking.log import Entry, Log

_ECHOES = 12
"""How many recent decisions a finding may be a repetition of."""
_RECENT_TURNS = 10
_ONLY_UNDOES = prose.keywords("revert undo put roll rollback never mind nevermind last pls")


def add(log: Log, finding: Finding) -> None:
    """Adds a finding to the log, unless it says nothing new. A guess replaces nothing."""
    words = prose.keywords(finding.content)
    old = _replaced(log, finding, words) if finding.certain and finding.reverses else None
    if old and finding.content.startswith(("Keep ", "Stick ")) and words <= old.words:
        return  # "On second thought, keep X" leaves X as it stands.
    bare = not words or (finding.points_back and words <= _ONLY_UNDOES)
    if bare and not old:
        return
    if echoed := _echoed(log, finding, words, old):
        if echoed.decision["certain"] or not finding.certain:
            return
        log.remove(echoed)  # What was a guess has now been said outright.
        old = None if old is echoed else old
    if old and bare:  # As "scratch that" is.
        if not old.decision["certain"]:
            old.decision["state"] = "SUPERSEDED"
            return
        finding.content = prose.fitted(f"Dropped: {old.decision['content']}")
    log.add(finding, old)


def _echoed(
    log: Log, finding: Finding, words: frozenset[str], replaced: Entry | None
) -> Entry | None:
    """The standing decision that a finding with these words only repeats."""
    for known in islice(log.latest_first, _ECHOES if words else 0):
        if not known.stands:
            continue
        repeats = words == known.words or (words < known.words and known is not replaced)
        if repeats and prose.denies(finding.content) == prose.denies(known.decision["content"]):
            return known
        in_reply = not log.here.message.by_person and known.by_person and known.turn == log.turn
        if in_reply and (words & known.words or replaced is known):
            return known
    return None


def _replaced(log: Log, finding: Finding, words: frozenset[str]) -> Entry | None:
    if finding.menu:
        return log.answered(finding.menu)
    current = [each for each in log.latest_first if each.stands]
    if not current:
        return None
    named = prose.keywords(finding.old)
    about = topics.of_words(words | named, finding.content)

    def evidence(known: Entry) -> float:
        """How likely it is the one replaced: by an explicit reference, else topic and words."""
        same_topic = bool(about & known.topics)
        if named:
            reference = len(named & known.kept) / len(named)
            return 4 * reference if same_topic or reference >= 0.75 else 0
        if about and known.topics and not same_topic:
            return 0
        overlap = len(words & known.words) / max(min(len(words), len(known.words)), 1)
        return 2 * overlap + (1 if same_topic else 0)

    clues = words | named
    related = [
        each
        for each in current
        if not (clues.isdisjoint(each.words) and about.isdisjoint(each.topics))
        if evidence(each) >= 0.5
    ]
    if related:  # A guess must not shield what is certain. Of equals, the most recent is meant.
        return max(related, key=lambda each: (each.decision["certain"], evidence(each)))
    last = current[0]
    unrelated = about and last.topics and not about & last.topics
    # With nothing else to go by, "scratch that" means the turn before, whatever that held.
    recent = log.turn - last.turn <= (1 if words <= _ONLY_UNDOES else _RECENT_TURNS)
    return last if finding.points_back and recent and not named and not unrelated else None
