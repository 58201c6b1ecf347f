"""Adds a finding to the log, after working out which earlier decision it repeats or replaces."""

from itertools import islice

from decide.tracking.finders.findings import Finding
from decide.tracking.language import prose, topics
from decide.tracking.log import Entry, Log

_REPEAT_WINDOW = 12
"""How many recent decisions a finding may be a repetition of."""
_RECENT_TURNS = 10
_UNDO_WORDS = prose.keywords("revert undo put roll rollback never mind nevermind last pls")


def add(log: Log, finding: Finding) -> None:
    """Adds a finding unless it says nothing new. Only a `certain` one can replace a decision."""
    words = prose.keywords(finding.content)
    old = _find_replaced(log, finding, words) if finding.certain and finding.reverses else None
    if old and finding.content.startswith(("Keep ", "Stick ")) and words <= old.words:
        return  # "On second thought, keep X" leaves X as it stands.
    names_no_choice = not words or (finding.points_back and words <= _UNDO_WORDS)
    if names_no_choice and not old:
        return
    if repeated := _find_repeated(log, finding, words, old):
        if repeated.decision["certain"] or not finding.certain:
            return
        log.remove(repeated)  # An inferred decision has now been stated explicitly.
        old = None if old is repeated else old
    if old and names_no_choice:  # For example, "scratch that".
        if not old.decision["certain"]:
            old.decision["state"] = "SUPERSEDED"
            return
        finding.content = prose.format_statement(f"Dropped: {old.decision['content']}")
    log.add(finding, old)


def _find_repeated(
    log: Log, finding: Finding, words: frozenset[str], replaced: Entry | None
) -> Entry | None:
    """Returns the current decision that the finding only repeats, if any."""
    for known in islice(log.latest_first, _REPEAT_WINDOW if words else 0):
        if not known.stands:
            continue
        repeats = words == known.words or (words < known.words and known is not replaced)
        if repeats and prose.denies(finding.content) == prose.denies(known.decision["content"]):
            return known
        in_reply = not log.here.message.by_person and known.by_person and known.turn == log.turn
        if in_reply and (words & known.words or replaced is known):
            return known
    return None


def _find_replaced(log: Log, finding: Finding, words: frozenset[str]) -> Entry | None:
    if finding.menu:
        return log.answered(finding.menu)
    current = [each for each in log.latest_first if each.stands]
    if not current:
        return None
    named = prose.keywords(finding.old)
    about = topics.find_in_keywords(words | named, finding.content)

    def evidence(known: Entry) -> float:
        """Scores `known` as the decision replaced: by name if given, else by topic and words."""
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
    if related:  # Prefer a certain decision, then the best evidence, then the most recent.
        return max(related, key=lambda each: (each.decision["certain"], evidence(each)))
    last = current[0]
    unrelated = about and last.topics and not about & last.topics
    # A bare "undo that" refers only to the previous turn, even if that turn decided nothing.
    recent = log.turn - last.turn <= (1 if words <= _UNDO_WORDS else _RECENT_TURNS)
    return last if finding.points_back and recent and not named and not unrelated else None
