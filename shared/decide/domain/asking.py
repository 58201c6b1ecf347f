"""A question becomes a decision, or turns out to be one that was already asked."""

import hashlib
from collections.abc import Iterator
from itertools import count

from decide.domain import blocking, names, settling, timers
from decide.domain.errors import Conflict, NotAllowed
from decide.domain.ledger import Ledger, Ref
from decide.domain.question import Question, digest
from decide.domain.records import ID_PREFIX, Decision, Option, Place, Pointer, Requestor, Work

_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"
_ID_LENGTH = 6


def candidate_ids(seed: str) -> Iterator[str]:
    for attempt in count():
        noise = hashlib.sha256(f"{seed}:{attempt}".encode()).digest()[:_ID_LENGTH]
        yield ID_PREFIX + "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in noise)


def new_id(ledger: Ledger, seed: str) -> str:
    return next(free for free in candidate_ids(seed) if not ledger.get(Decision, free))


def ask(ledger: Ledger, question: Question) -> tuple[Decision, bool]:
    """The decision, and whether it was there before."""
    question.must_offer_a_choice()
    decision, known = find_or_draft(ledger, question, join_pending=True)
    if known:
        return decision, True
    decision = timers.started(timers.with_deadline(ledger, decision, question.deadline), ledger.now)
    decision = blocking.block(ledger, decision, question.blockers)
    decision = ledger.record(decision, "requested", claimed=ledger.actor.claimed)
    if decision.kind == "informational":
        decision = settling.apply_default(ledger, decision)
    return decision, False


def find_or_draft(
    ledger: Ledger, question: Question, *, join_pending: bool
) -> tuple[Decision, bool]:
    """The decision that this repeats, or else a new one that is not yet recorded."""
    actor = ledger.actor
    actor.must_not_be_viewer("ask")
    if actor.claimed and names.key(actor.name) in names.RESERVED | ledger.policy.people:
        raise NotAllowed(f"{actor.name!r} is a person's name. Send an agent's own address.")
    sender = (actor.name, actor.claimed)
    fingerprint = digest(sender, question.fingerprint())
    pointers = [digest(sender, question.key)] * bool(question.key) + [fingerprint] * join_pending
    wanted: list[Ref] = [(Decision, next(candidate_ids(ledger.seed)))]
    wanted += [(Pointer, each) for each in pointers]
    ledger.need([*wanted, *((Work, work) for work in question.blockers)])

    if pointers and (earlier := ledger.get(Pointer, pointers[0])):
        if earlier.fingerprint != fingerprint:
            raise Conflict(
                f"The key {question.key!r} belongs to another question, {earlier.decision_id}. "
                "Repeat that request exactly, or use a new key."
            )
        return ledger.decision(earlier.decision_id), True

    decision = _drafted(ledger, question, fingerprint)
    for pointer in pointers:
        if not ledger.get(Pointer, pointer):
            ledger.put(Pointer(id=pointer, decision_id=decision.id, fingerprint=fingerprint))
    return decision, False


def _drafted(ledger: Ledger, question: Question, fingerprint: str) -> Decision:
    pattern = question.danger(ledger.policy.never_auto)
    recommended = question.recommended()
    return Decision(
        id=new_id(ledger, ledger.seed),
        question=question.question,
        context=question.context,
        options=tuple(
            Option(label=option.label, description=option.description, recommended=n == recommended)
            for n, option in enumerate(question.options, 1)
        ),
        multiple=question.multiple,
        kind="destructive" if pattern else question.kind,
        never_auto=pattern,
        low_risk=question.low_risk,
        approve=question.approving(),
        urgency=question.urgency,
        labels=tuple(question.labels),
        place=Place(
            project=question.project,
            branch=question.branch,
            commit=question.commit,
            host=question.host,
        ),
        requestors=(Requestor(**dict(ledger.actor), key=question.key),),
        created_at=ledger.now,
        fingerprint=fingerprint,
        assignees=tuple(question.assignees),
    )
