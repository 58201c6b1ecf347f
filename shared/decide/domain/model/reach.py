"""Works out which decisions a reversal touches, for both its preview and its handler.

A copy is a decision that reused the answer as its precedent. A follower was asked with `--after`.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from decide.domain.model import options
from decide.domain.model.decision import Decision
from decide.domain.text import folded

Load = Callable[[Sequence[str]], Iterable[Decision]]
"""Gives the decisions with these IDs."""


class Reach(NamedTuple):
    replaced: list[Decision]
    """The decision itself, its copies, and earlier reversals that only repeated its answer."""
    reordered: list[Decision]
    """Copies that list the options in another order. Each needs a reversal of its own."""
    followers: list[Decision]
    """The followers of all of those."""


def _is_reordered(copy: Decision, original: Decision) -> bool:
    labels = copy.option_labels
    in_the_same_order = list(map(folded, labels)) == list(map(folded, original.option_labels))
    return options.are_the_same(labels, original.option_labels) and not in_the_same_order


def _copies(old: Decision, load: Load) -> list[Decision]:
    reusing = (each for each in load(old.dependents) if each.precedent == old.id)
    return [copy for copy in reusing if copy.status == "resolved"]


def reordered_copies(old: Decision, load: Load) -> list[Decision]:
    return [copy for copy in _copies(old, load) if _is_reordered(copy, old)]


def of_reversal(old: Decision, load: Load) -> Reach:
    copies = _copies(old, load)
    reordered = [copy for copy in copies if _is_reordered(copy, old)]
    replaced = [old, *(copy for copy in copies if not _is_reordered(copy, old))]
    attempts = load(old.lineage.reversals)
    replaced += [each for each in attempts if each.is_failed_reversal and each.status == "resolved"]
    return Reach(replaced, reordered, followers_of([*replaced, *reordered], load))


def followers_of(decisions: Sequence[Decision], load: Load) -> list[Decision]:
    own_ids = {decision.id for decision in decisions}
    ids = dict.fromkeys(name for decision in decisions for name in decision.dependents)
    return [each for each in load(list(ids)) if each.precedent not in own_ids]
