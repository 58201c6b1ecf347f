"""Handles `--after`: a question (the follower) waits until its predecessors are settled.

A follower stores a summary of each predecessor, called a premise. A reversal is a new decision that
replaces an earlier answer. A decision's `dependents` are its followers, and the decisions that
reused its answer.

Predecessors are fixed when a question is asked, and must exist by then. So every edge points to an
older decision, and no order of commits can make a cycle.
"""

from collections.abc import Sequence

from decide.domain import limits
from decide.domain.errors import BadInput, Conflict
from decide.domain.handlers import lifted_deadlines
from decide.domain.handlers.ledger import Ledger
from decide.domain.masking import masked
from decide.domain.model import events
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Moment, Premise
from decide.domain.text import PRIVATE, folded, shorten


def premise(ledger: Ledger, decision: Decision) -> Premise:
    """The summary of a decision that its followers keep."""

    def summary(text: str | None, width: int) -> str | None:
        # Mask first, since a truncated credential is no longer recognised.
        return text and shorten(masked(text), width)

    latest = current(ledger, decision)
    edited = decision.answer is not None and decision.answer.args is not None
    return Premise(
        id=decision.id,
        question=summary(decision.question, 200) or "",
        status=decision.status,
        answer=summary(f"{decision.answer_text} (edited)" if edited else decision.answer_text, 300),
        approved=decision.approved,
        own_words=edited or bool(decision.answer and decision.answer.text),
        reversed_to=summary(latest.answer_text, 300) if decision.lineage.superseded_by else None,
    )


def current(ledger: Ledger, decision: Decision) -> Decision:
    """Follows any reversals from this decision to the one that is now in force."""
    while decision.lineage.superseded_by:
        decision = ledger.decision(decision.lineage.superseded_by)
    return decision


def follow(ledger: Ledger, decision: Decision, earlier_ids: Sequence[str]) -> Decision:
    """Links a new decision to those that it follows, and starts it if none is pending."""
    ledger.need((Decision, earlier_id) for earlier_id in earlier_ids)
    in_force = (current(ledger, ledger.visible(earlier_id)) for earlier_id in earlier_ids)
    earlier = {predecessor.id: predecessor for predecessor in in_force}.values()
    for predecessor in earlier:
        if predecessor.origin == "tracked":
            raise BadInput(
                f"{predecessor.id} was tracked in a conversation, so nothing can wait for it."
            )
        if predecessor.origin != "requested":
            raise BadInput(f"{predecessor.id} is not a question, so nothing can wait for it.")
        if _would_leak(ledger, predecessor, decision):
            raise BadInput(
                f"{predecessor.id} is in a private project, so only a question there may follow it."
            )
        limits.at_most(
            limits.DEPENDENTS, len(predecessor.dependents) + 1, predecessor.id, "followers"
        )
        ledger.put(predecessor.but(dependents=(*predecessor.dependents, decision.id)))
    if earlier:
        decision = decision.but(
            after=tuple(premise(ledger, predecessor) for predecessor in earlier)
        )
    return start(decision, ledger.now)


def _would_leak(ledger: Ledger, earlier: Decision, follower: Decision) -> bool:
    """Whether the earlier decision is in a private project, and the follower is outside it."""
    project = earlier.place.project
    elsewhere = folded(project or "") != folded(follower.place.project or "")
    return elsewhere and ledger.env.team.is_private(project)


def start(decision: Decision, now: float) -> Decision:
    """Starts the deadline and the reminders, unless the decision still waits for another."""
    if decision.waiting_for:
        return decision
    # A deadline given as a duration (the `window`, in seconds) counts from now.
    deadline = decision.timing.deadline
    if deadline is None and decision.timing.window is not None:
        deadline = now + decision.timing.window
    return decision.but(
        timing=decision.timing.but(
            deadline=deadline, opened_at=now, noticed_at=now, opening_event=decision.events + 1
        )
    )


def with_fresh_premises(ledger: Ledger, follower: Decision) -> Decision:
    """Renews a follower's premises. A pending one follows reversals; a settled one does not."""
    ledger.need((Decision, old.id) for old in follower.after)
    premises = []
    for old in follower.after:
        earlier = ledger.get(Decision, old.id)
        if earlier and follower.status == "pending":
            earlier = current(ledger, earlier)
        new = premise(ledger, earlier) if earlier else old
        if earlier and _would_leak(ledger, earlier, follower):  # It has become private since.
            new = new.but(question=PRIVATE, answer=None, reversed_to=None)
        premises.append(new)
    return follower.but(after=tuple(premises))


def tell_followers(ledger: Ledger, settled: Decision) -> None:
    """Updates the followers of a newly settled decision, and opens those that are ready.

    A follower that was not waiting for it had relied on an answer that this decision reverses.
    """
    # Load them all at once, since each read of an unloaded record reruns the handler.
    followers = ledger.decisions(settled.dependents)
    ledger.need((Decision, old.id) for follower in followers for old in follower.after)
    for follower in ledger.decisions(settled.dependents):
        waited = settled.id in follower.waiting_for
        follower = with_fresh_premises(ledger, follower)
        if not waited:
            follower = _record_reversed_premise(ledger, follower, settled)
        elif follower.status == "pending" and not follower.waiting_for:
            follower = ledger.record(start(follower, ledger.now), events.Opened())
        else:
            ledger.put(follower)
        lifted_deadlines.lift_if_unsafe(ledger, follower)


def _record_reversed_premise(ledger: Ledger, follower: Decision, reversal: Decision) -> Decision:
    """Records the reversal. On a pending question, the votes so far no longer count."""
    if follower.status == "pending":
        changed = Moment(event=follower.events + 1, at=ledger.now)
        follower = follower.with_votes(())
        follower = follower.but(
            premise_changed=changed, voting=follower.voting.but(deadlocked=False)
        )
    return ledger.record(follower, events.PremiseReversed(reversal=reversal.id))


def must_know_the_premises(ledger: Ledger, decision: Decision, revision: int | None) -> None:
    """Refuses an answer that was written before a predecessor was reversed.

    `revision` is the count of events that its sender saw, or None if they did not say.
    """
    changed = decision.premise_changed
    if not changed or decision.status != "pending":
        return
    # `sent_at` is truncated to the millisecond. A change dated in the future is a clock error.
    sent_before = ledger.sent_at + 0.001 < changed.at <= ledger.now
    if sent_before or (revision is not None and revision < changed.event):
        outcomes = "; ".join(
            f"{earlier.question} → {earlier.answer or earlier.status}" for earlier in decision.after
        )
        raise Conflict(
            f"A decision that {decision.id} follows was reversed since you read it. "
            f"Now: {outcomes}. Look again, and then answer."
        )
