"""A question that waits for others.

Its predecessors are fixed when it is asked, and must exist by then. So every edge points to an
older decision, and no order of commits can make a cycle.
"""

from collections.abc import Sequence

from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.ledger import Ledger
from decide.domain.records import Decision, Premise
from decide.domain.text import shorten


def premise(decision: Decision) -> Premise:
    answer = decision.answer_text and shorten(decision.answer_text, 300)
    question = shorten(decision.question, 200)
    return Premise(id=decision.id, question=question, status=decision.status, answer=answer)


def current(ledger: Ledger, decision: Decision) -> Decision:
    while decision.superseded_by:
        decision = ledger.decision(decision.superseded_by)
    return decision


def follow(ledger: Ledger, decision: Decision, earlier_ids: Sequence[str]) -> Decision:
    ledger.need((Decision, each) for each in earlier_ids)
    found = (current(ledger, ledger.decision(each)) for each in earlier_ids)
    earlier = {each.id: each for each in found}.values()
    for each in earlier:
        if each.origin == "tracked":
            raise BadInput(f"{each.id} was tracked in a conversation, so nothing can wait for it.")
        limits.at_most(limits.DEPENDENTS, len(each.dependents) + 1, each.id, "followers")
        ledger.put(each.but(dependents=(*each.dependents, decision.id)))
    return start(
        decision.but(after=tuple(map(premise, earlier))) if earlier else decision, ledger.now
    )


def start(decision: Decision, now: float) -> Decision:
    """Unless it still waits, its clocks run from the event that is recorded next."""
    if decision.waiting_for:
        return decision
    if any(each.status == "cancelled" for each in decision.after):
        decision = decision.without_deadline()  # Its default assumed an answer.
    deadline = decision.deadline or (None if decision.window is None else now + decision.window)
    return decision.but(
        deadline=deadline, opened_at=now, noticed_at=now, opening_event=decision.events + 1
    )


def tell_followers(ledger: Ledger, settled: Decision) -> None:
    ledger.need((Decision, each) for each in settled.dependents)
    for follower in map(ledger.decision, settled.dependents):
        waited = settled.id in follower.waiting_for
        ledger.need((Decision, each.id) for each in follower.after)
        after = (premise(current(ledger, ledger.decision(each.id))) for each in follower.after)
        follower = follower.but(after=tuple(after))
        if not waited:
            ledger.record(follower, "premise_reversed", reversal=settled.id)
        elif follower.status == "pending" and not follower.waiting_for:
            ledger.record(start(follower, ledger.now), "opened")
        else:
            ledger.put(follower)
