"""Handles `decide reverse`, which opens a new decision to replace an earlier answer.

The reversal has the same assignees and quorum as the original. It takes effect at once if its
proposer could have answered alone, and otherwise waits for an answer or for votes. A failed
reversal is one that ended with the old answer, and so changed nothing.
"""

from decide.domain import fields, json_values
from decide.domain.errors import BadInput, Conflict
from decide.domain.handlers import answers, assignees, comments, ids, predecessors, votes
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import PEOPLE, handles
from decide.domain.masking import masked_json
from decide.domain.model import events
from decide.domain.model.bodies import Reply
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.field_groups import Lineage
from decide.domain.model.names import OWNER
from decide.domain.model.parts import Answer, Requestor


class Reverse(Change, frozen=True):
    verb = "reverse"
    reply: Reply


@handles(Reverse, by=PEOPLE, to="reverse a decision")
def reverse(ledger: Ledger, command: Reverse) -> Decision:
    old = ledger.decision(command.decision_id)
    _must_be_reversible(ledger, old)
    proposed = answers.read_reply(ledger, old, command.reply, "person")
    if old.answer and proposed.means_the_same_as(old.answer):
        raise BadInput(f"That is already the answer to {old.id}. Choose another.")
    if old.needs_several_people and proposed.text:
        raise BadInput("This was put to a vote, so its reversal must be one of the options.")

    new = _build_reversal(ledger, old, proposed)
    entitled = new.admits(ledger.actor)
    at_once = entitled and not new.needs_several_people
    old = old.but(lineage=old.lineage.but(reversals=(*old.lineage.reversals, new.id)))
    ledger.record(old, events.ReversalProposed(reversal=new.id))
    # A quiet event asks nobody for an answer.
    new = ledger.record(predecessors.start(new, ledger.now), events.Requested(quiet=at_once))
    reply = command.reply
    if at_once:
        return answers.resolve(
            ledger, answers.Resolve(decision_id=new.id, reply=reply, authority="person")
        )
    if entitled:
        first_vote = votes.CastVote(decision_id=new.id, reply=reply, authority="person")
        return votes.vote(ledger, first_vote)
    # The proposer may not answer it. What the recommended option cannot show goes in a comment.
    proposed_json = proposed.value if proposed.args is None else proposed.args
    proposal = (
        proposed.text
        if proposed_json is None
        else f"Proposed: {json_values.written(masked_json(proposed_json))}"
    )
    if why := "\n".join(filter(None, (proposal, proposed.rationale))):
        return comments.comment(ledger, comments.AddComment(decision_id=new.id, text=why))
    return new


def _build_reversal(ledger: Ledger, old: Decision, proposed: Answer) -> Decision:
    """The old question again, with the proposed answer as its recommendation."""
    options = (
        option.but(recommended=(number,) == proposed.chosen)
        for number, option in enumerate(old.options, 1)
    )
    new = Decision(
        id=ids.new_id(ledger, ledger.seed),
        options=tuple(options),
        requestors=(Requestor.of(ledger.actor),),
        created_at=ledger.now,
        lineage=Lineage(reverses=old.id, standing_answer=old.answer),
        **fields.inherited(old),
    )
    team = ledger.env.team
    if any(map(team.has_left, new.assignment.assignees)):
        staying = [name for name in new.assignment.assignees if not team.has_left(name)]
        new = assignees.with_assignees(team, new, tuple(dict.fromkeys([*staying, OWNER])))
    if old.precedent:
        # `old` only reused its topic's answer, so reversing it must not change that for others.
        return new.but(topic_key=None)
    return new


def _must_be_reversible(ledger: Ledger, old: Decision) -> None:
    if old.origin == "tracked":
        raise Conflict(f"{old.id} was tracked, not asked. To correct it: decide mark")
    if old.origin != "requested":
        raise Conflict(f"{old.id} answered no question. To correct it: decide agents tell")
    if old.lineage.superseded_by:
        current_id = predecessors.current(ledger, old).id
        raise Conflict(f"{old.id} was already reversed. The current decision is {current_id}.")
    if old.status != "resolved":
        raise Conflict(f"{old.id} is {old.status}, so it has no answer to reverse.")
    if old.lineage.reverses and old.is_failed_reversal:
        current_id = predecessors.current(ledger, ledger.decision(old.lineage.reverses)).id
        raise Conflict(f"{old.id} reversed nothing. The decision that stands is {current_id}.")
    last_id = old.lineage.reversals[-1] if old.lineage.reversals else None
    if last_id and ledger.decision(last_id).status == "pending":
        raise Conflict(f"A reversal of {old.id} is already open. Answer or cancel {last_id}.")
