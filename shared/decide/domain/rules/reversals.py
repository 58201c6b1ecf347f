"""A reversal is a new decision on the old one's terms. It takes effect when those are met."""

from decide.domain.errors import BadInput, Conflict
from decide.domain.model.commands import Cast, Reverse
from decide.domain.model.decision import Decision, Requestor
from decide.domain.rules import answers, comments, ids, predecessors, supersession, votes
from decide.domain.rules.ledger import Ledger


def reverse(ledger: Ledger, action: Reverse) -> Decision:
    old, actor = ledger.decision(action.decision_id), ledger.actor
    actor.must_be_person("reverse a decision")
    _must_be_reversible(ledger, old)
    proposed = answers.read_reply(ledger, old, action.reply, "person")
    if old.answer and proposed.means_the_same_as(old.answer):
        raise BadInput(f"That is already the answer to {old.id}. Choose another.")
    if (old.quorum or 1) > 1 and proposed.text:
        raise BadInput("This was put to a vote, so its reversal must be one of the options.")
    options = (
        option.model_copy(update={"recommended": (number,) == proposed.chosen})
        for number, option in enumerate(old.options, 1)
    )
    new = Decision(
        id=ids.new_id(ledger, ledger.seed),
        options=tuple(options),
        requestors=(Requestor(**dict(actor)),),
        created_at=ledger.now,
        reverses=old.id,
        **{name: getattr(old, name) for name in supersession.INHERITED},
    )
    if old.precedent:
        new = new.but(topic_key=None)  # One agent's exception is no new rule for the fleet.
    entitled = new.is_for(actor.name)
    at_once = entitled and (new.quorum or 1) == 1
    ledger.record(old.but(reversals=(*old.reversals, new.id)), "reversal_proposed", reversal=new.id)
    new = ledger.record(predecessors.start(new, ledger.now), "requested", quiet=at_once)
    if at_once:
        return answers.settle(ledger, new, proposed)
    if entitled:
        return votes.vote(ledger, Cast(decision_id=new.id, reply=action.reply, authority="person"))
    if why := "\n".join(filter(None, (proposed.text, proposed.rationale))):
        return ledger.record(comments.added(ledger, new, why), "commented")
    return new


def _must_be_reversible(ledger: Ledger, old: Decision) -> None:
    if old.origin == "tracked":
        raise Conflict(f"{old.id} was tracked, not asked. To correct it: decide mark")
    if old.superseded_by:
        now = predecessors.current(ledger, old).id
        raise Conflict(f"{old.id} was already reversed. The current decision is {now}.")
    if old.status != "resolved":
        raise Conflict(f"{old.id} is {old.status}, so it has no answer to reverse.")
    if old.reverses and old.is_failed_reversal:
        now = predecessors.current(ledger, ledger.decision(old.reverses)).id
        raise Conflict(f"{old.id} reversed nothing. The decision that stands is {now}.")
    if old.reversals and ledger.decision(last := old.reversals[-1]).status == "pending":
        raise Conflict(f"A reversal of {old.id} is already open. Answer or cancel {last}.")
