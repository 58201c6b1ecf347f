"""What a reversal does when it takes effect: it takes over all that relied on the old answer."""

from collections.abc import Sequence

from decide.domain.model.decision import Decision, Requestor
from decide.domain.rules import blocking, ids, safety, topics
from decide.domain.rules.ledger import Ledger
from decide.domain.views.as_json import answer_json
from decide.domain.views.schemas import ImpactJson

INHERITED = (
    *("question", "context", "multiple", "kind", "never_auto", "low_risk", "approve", "urgency"),
    *("labels", "place", "assignees", "strangers", "quorum", "topic", "topic_key"),
    *("meanings", "wordings"),
)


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
    replaced = [each for each in _copies(old, dependents) if not topics.reordered(each, old)]
    replaced += [each for each in attempts if each.is_failed_reversal]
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


def reversals_in_their_own_order(ledger: Ledger, new: Decision) -> list[Decision]:
    """A pending reversal for each decision that took the old answer with its options reordered.

    An agent may read its answer by position, so it cannot be led to the reversal itself.
    """
    old = ledger.decision(new.supersedes or "")
    copies = _copies(old, [ledger.decision(each) for each in old.dependents])
    return [
        Decision(
            id=ids.new_id(ledger, f"{ledger.seed}:{copy.id}"),
            created_at=ledger.now,
            reverses=copy.id,
            **{name: getattr(copy, name) for name in (*INHERITED, "options", "requestors")},
        ).but(topic_key=None)
        for copy in copies
        if topics.reordered(copy, old)
    ]
