"""What a reversal does when it takes effect: it takes over all that relied on the old answer."""

from collections.abc import Sequence

from decide.domain import blocking, safety
from decide.domain.ledger import Ledger
from decide.domain.records import Decision, Requestor
from decide.domain.shapes import ImpactJson
from decide.domain.views import answer_json


def _copies(old: Decision, dependents: Sequence[Decision]) -> list[Decision]:
    """The old decision, and those that took its answer as precedent and still have it."""
    return [old, *(e for e in dependents if e.precedent == old.id and e.status == "resolved")]


def _askers(decisions: Sequence[Decision]) -> list[Requestor]:
    return list(dict.fromkeys(asker for each in decisions for asker in each.requestors))


def impact(old: Decision, dependents: Sequence[Decision]) -> ImpactJson:
    askers = _askers([old, *dependents])
    return {
        "work": list(dict.fromkeys(w for each in _copies(old, dependents) for w in each.blocks)),
        "decisions": [answer_json(each) for each in dependents],
        "agents": list(dict.fromkeys(each.name for each in askers if not each.is_person)),
    }


def take_over(ledger: Ledger, new: Decision) -> Decision:
    """If the new answer is the old one after all, the old decision simply stands."""
    assert new.reverses and new.answer
    old = ledger.decision(new.reverses)
    if old.superseded_by or (old.answer and new.answer.means_the_same_as(old.answer)):
        return new
    ledger.need((Decision, each) for each in (*old.dependents, *old.reversals))
    dependents = [ledger.decision(each) for each in old.dependents]
    # An earlier reversal that was outvoted gave the old answer again, so it falls with it.
    attempts = (ledger.decision(each) for each in old.reversals if each != new.id)
    replaced = [*_copies(old, dependents), *(e for e in attempts if e.is_failed_reversal)]
    work = list(dict.fromkeys(each for decision in replaced for each in decision.blocks))
    # Work that the new answer does not approve is held again, before the old holds are lifted.
    if safety.effect(new, safety.ending_of(new.answer)).releases:
        new = new.but(blocks=dict.fromkeys(work, "released"))
    else:
        new = blocking.block(ledger, new, work)
    for each in replaced:
        each = blocking.unblock(ledger, each).but(status="superseded", superseded_by=new.id)
        ledger.record(each, "superseded")
    copies = {each.id for each in dependents if each.precedent}
    followers = (name for each in replaced for name in each.dependents if name not in copies)
    return new.but(
        supersedes=old.id,
        requestors=tuple(_askers([new, *replaced])),
        dependents=tuple(dict.fromkeys([*new.dependents, *followers])),
    )
