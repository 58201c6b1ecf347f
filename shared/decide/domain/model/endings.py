"""What the ending of a question does to the work that it blocks.

The handlers apply `effect`, and `previews.py` shows its result in advance. The CLI imports this
file as it starts, so it imports the model only for type checking.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from decide.domain.model.decision import Decision
    from decide.domain.model.parts import Answer


class Ending(NamedTuple):
    """How a question ends: with options, own words, a value, or (with none) a cancellation."""

    chosen: tuple[int, ...] = ()
    own_words: bool = False
    by_person: bool = True
    release: bool | None = None
    """What its sender said of the work: that it goes ahead, that it stays held, or nothing."""
    value: Any = None


def ending_of(answer: Answer) -> Ending:
    # A precedent repeats a person's answer, with what they said of the work.
    by_person = answer.by_person or answer.authority == "precedent"
    return Ending(answer.chosen, answer.text is not None, by_person, answer.release, answer.value)


class Effect(NamedTuple):
    releases: bool
    approved: bool | None


def effect(decision: Decision, ending: Ending) -> Effect:
    """Whether the blocked work is released, and the record's `approved`."""
    if ending.release is False:
        return Effect(releases=False, approved=False)
    releases = _releases(decision, ending)
    if decision.is_gate:
        return Effect(releases, approved=releases)
    if decision.blocks and not releases:
        return Effect(releases, approved=False)
    return Effect(releases, approved=None)


def _releases(decision: Decision, ending: Ending) -> bool:
    person_says_go = ending.by_person and ending.release is True
    if decision.approve and not set(ending.chosen) <= set(decision.approve):
        return False  # The asker said what this option means, so nobody can turn it round.
    if decision.action and not ending.chosen:
        return False  # Words such as "make it 50" must not let the call run as it was asked.
    if person_says_go:
        return True
    if ending.value is not None:
        return ending.value is not False
    if ending.own_words:
        return False
    if ending.chosen and decision.is_gate:
        return all(decision.meaning(number) == "approves" for number in ending.chosen)
    if ending.chosen:
        return True
    if ending.by_person or decision.is_gate:
        return False
    # Its agent withdraws a plain choice. That must not be a way round the people involved.
    terms = (decision.assignment.assignees, decision.quorum, decision.not_by)
    return not (any(terms) or decision.has_a_persons_comment)
