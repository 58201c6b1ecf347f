"""Decides whether an answer or a cancellation releases the work that a question blocks.

A gate is a question that can be refused, and an action is a tool call that awaits approval. The
handlers apply `effect`, and `previews.py` shows its result in advance. The CLI imports this file as
it starts, so it imports the model only for type checking.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from decide.domain.model.decision import Decision
    from decide.domain.model.parts import Answer


class Ending(NamedTuple):
    """How a question ends: with options, free text or a value. With none, it is cancelled."""

    chosen: tuple[int, ...] = ()
    own_words: bool = False
    by_person: bool = True
    release: bool | None = None
    """True for `--release`, False for `--hold`, and None to let the answer decide."""
    value: Any = None


def ending_of(answer: Answer) -> Ending:
    # A precedent reuses a person's earlier answer, including its --release or --hold.
    by_person = answer.by_person or answer.authority == "precedent"
    return Ending(answer.chosen, answer.text is not None, by_person, answer.release, answer.value)


class Effect(NamedTuple):
    releases: bool
    approved: bool | None
    """None if there was nothing to approve, as in a plain choice between alternatives."""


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
        return False  # The asker did not list this option as approving. Not even --release helps.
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
    # An agent cancels a plain choice. That releases the work only if no person is involved.
    terms = (decision.assignment.assignees, decision.quorum, decision.not_by)
    return not (any(terms) or decision.has_a_persons_comment)
