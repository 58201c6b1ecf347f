"""Applies a reversal, which is a new decision that replaces an earlier decision's answer.

The reversal takes over the old decision's work, askers and followers. It also supersedes the
copies: decisions on the same topic that reused the old answer as their precedent. A decision's
`dependents` are its copies and its followers, which were asked with `--after`.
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
    for rule_id in old.made_rules:  # They would go on giving the answer that was taken back.
        rule = ledger.get(Rule, rule_id)
        if rule and rule_making.may_revoke(ledger, rule):
            rule_making.revoke(ledger, rule)
    dependents = list(ledger.decisions(old.dependents))
    attempts = ledger.decisions([other for other in old.lineage.reversals if other != new.id])
    # `old` and its copies, except those that `reversals_in_their_own_order` deals with.
    replaced = [copy for copy in old.with_copies(dependents) if not topics.reordered(copy, old)]
    # An earlier reversal that failed repeated the old answer, so it is superseded too.
    replaced += [attempt for attempt in attempts if attempt.is_failed_reversal]
    work = list(dict.fromkeys(work_id for decision in replaced for work_id in decision.blocks))
    # Work that the new answer does not approve is held again, before the old holds are lifted.
    if safety.effect(new, safety.ending_of(new.answer)).releases:
        new = new.but(blocks=dict.fromkeys(work, "released"))
    else:
        new = blocking.block(ledger, new, work)
    for decision in replaced:
        decision = blocking.unblock(ledger, decision)
        decision = decision.but(
            status="superseded", lineage=decision.lineage.but(superseded_by=new.id)
        )
        ledger.record(decision, events.Superseded())
    copy_ids = {dependent.id for dependent in dependents if dependent.precedent}
    dependent_ids = (dependent_id for decision in replaced for dependent_id in decision.dependents)
    follower_ids = (dependent_id for dependent_id in dependent_ids if dependent_id not in copy_ids)
    askers = (asker for decision in (new, *replaced) for asker in decision.requestors)
    return new.but(
        requestors=tuple(dict.fromkeys(askers)),
        dependents=tuple(dict.fromkeys([*new.dependents, *follower_ids])),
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
