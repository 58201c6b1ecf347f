"""Applies a reversal, which is a new decision that replaces an earlier decision's answer.

The reversal takes over the old decision's work, askers and followers. It also supersedes the
copies: decisions on the same topic that reused the old answer as their precedent.
"""

from decide.domain import fields
from decide.domain.handlers import blocking, ids, rule_making, safety, topics
from decide.domain.handlers.ledger import Ledger
from decide.domain.model import events
from decide.domain.model.decision import Decision
from decide.domain.model.field_groups import Lineage
from decide.domain.tool_calls.rules import Rule


def take_over(ledger: Ledger, new: Decision) -> Decision:
    """Supersedes the decision that `new` reverses, unless its answer is the old one after all."""
    assert new.lineage.reverses and new.answer
    old = ledger.decision(new.lineage.reverses)
    if old.lineage.superseded_by or (old.answer and new.answer.means_the_same_as(old.answer)):
        return new
    for name in old.made_rules:  # They would go on giving the answer that was taken back.
        rule = ledger.get(Rule, name)
        if rule and rule_making.may_revoke(ledger, rule):
            rule_making.revoke(ledger, rule)
    dependents = list(ledger.decisions(old.dependents))
    # An earlier reversal that failed repeated the old answer, so it is superseded too.
    attempts = ledger.decisions([each for each in old.lineage.reversals if each != new.id])
    replaced = [each for each in old.with_copies(dependents) if not topics.reordered(each, old)]
    replaced += [each for each in attempts if each.is_failed_reversal]
    work = list(dict.fromkeys(each for decision in replaced for each in decision.blocks))
    # Work that the new answer does not approve is held again, before the old holds are lifted.
    if safety.effect(new, safety.ending_of(new.answer)).releases:
        new = new.but(blocks=dict.fromkeys(work, "released"))
    else:
        new = blocking.block(ledger, new, work)
    for each in replaced:
        each = blocking.unblock(ledger, each)
        each = each.but(status="superseded", lineage=each.lineage.but(superseded_by=new.id))
        ledger.record(each, events.Superseded())
    copies = {each.id for each in dependents if each.precedent}
    followers = (name for each in replaced for name in each.dependents if name not in copies)
    askers = (asker for each in (new, *replaced) for asker in each.requestors)
    return new.but(
        requestors=tuple(dict.fromkeys(askers)),
        dependents=tuple(dict.fromkeys([*new.dependents, *followers])),
        lineage=new.lineage.but(supersedes=old.id),
    )


def reversals_in_their_own_order(ledger: Ledger, new: Decision) -> list[Decision]:
    """Builds a separate reversal for each copy that lists the options in another order.

    An agent may read its answer by position, so it cannot be redirected to `new` itself.
    """
    old = ledger.decision(new.lineage.supersedes or "")
    copies = old.with_copies(ledger.decisions(old.dependents))
    return [
        Decision(
            id=ids.new_id(ledger, f"{ledger.seed}:{copy.id}"),
            created_at=ledger.now,
            lineage=Lineage(reverses=copy.id),
            options=copy.options,
            requestors=copy.requestors,
            **fields.inherited(copy),
        ).but(topic_key=None)
        for copy in copies
        if topics.reordered(copy, old)
    ]
