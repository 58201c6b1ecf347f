"""Applies a reversal, which is a new decision that replaces an earlier decision's answer.

The reversal takes over the old decision's work, askers and followers. It also supersedes the
copies: decisions on the same topic that reused the old answer as their precedent. A decision's
`dependents` are its copies and its followers, which were asked with `--after`.
"""

from decide.domain import fields
from decide.domain.handlers import blocking, ids, rule_making, safety
from decide.domain.handlers.ledger import Ledger
from decide.domain.model import events, reach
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
    # Its copies with reordered options are left to `reversals_in_their_own_order`.
    replaced = reach.of_reversal(old, ledger.decisions).replaced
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
    follower_ids = [follower.id for follower in reach.followers_of(replaced, ledger.decisions)]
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
    return [
        Decision(
            id=ids.new_id(ledger, f"{ledger.seed}:{copy.id}"),
            created_at=ledger.now,
            lineage=Lineage(reverses=copy.id),
            options=copy.options,
            requestors=copy.requestors,
            **fields.inherited(copy),
        ).but(topic_key=None)
        for copy in reach.reordered_copies(old, ledger.decisions)
    ]
