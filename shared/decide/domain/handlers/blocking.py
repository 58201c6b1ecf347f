"""Blocks, holds and releases work. Work is ready when no decision blocks it.

A pending question blocks its work. After a refusal the work is held: it stays blocked until a
person releases it. `in_beads` tracks the copies of these blocks (mirrors) in the Beads issue
tracker, and `reach`: how much open work the decision holds up, directly or through other work.
"""

from collections.abc import Collection

from decide.domain.handlers.ledger import Ledger
from decide.domain.model.decision import Decision
from decide.domain.model.parts import BlockState, Mirror
from decide.domain.stored import Work


def block(ledger: Ledger, decision: Decision, work_ids: Collection[str]) -> Decision:
    """Blocks the work. Here and below, the caller must store the decision that is returned."""
    if not work_ids:
        return decision
    ledger.need((Work, work_id) for work_id in work_ids)
    for work_id in work_ids:
        work = ledger.get(Work, work_id) or Work(id=work_id, changed_at=ledger.now)
        if decision.id not in work.blocked_by:
            blockers = (*work.blocked_by, decision.id)
            ledger.put(Work(id=work_id, blocked_by=blockers, changed_at=ledger.now))
    decision = _with_block_state(decision, work_ids, "blocking")
    graph = ledger.env.graph
    # An empty `Mirror` tells the bridge worker that it has yet to copy that block to Beads.
    if ledger.env.bridged:
        decision = decision.but(
            in_beads=decision.in_beads.but(
                mirrors=dict.fromkeys(work_ids, Mirror()) | decision.in_beads.mirrors
            )
        )
    return decision.but(
        in_beads=decision.in_beads.but(
            reach=graph.held_up_by(decision.held_back) if graph.nodes else None
        )
    )


def hold(ledger: Ledger, decision: Decision) -> Decision:
    work_ids = decision.work("blocking")
    ledger.need((Work, work_id) for work_id in work_ids)
    for work in filter(None, (ledger.get(Work, work_id) for work_id in work_ids)):
        # Written unchanged, so that the store checks whether a pending question still needs it.
        ledger.put(work)
    return _with_block_state(decision, work_ids, "held")


def unblock(ledger: Ledger, decision: Decision) -> Decision:
    work_ids = decision.work("blocking", "held")
    ledger.need((Work, work_id) for work_id in work_ids)
    for work_id in work_ids:
        work = ledger.get(Work, work_id)
        assert work is not None
        others = tuple(other for other in work.blocked_by if other != decision.id)
        ledger.put(work.but(blocked_by=others, changed_at=ledger.now))
        if not others:
            ledger.unblocked.append(work_id)
    return _with_block_state(decision, work_ids, "released")


def forget(ledger: Ledger, decision: Decision, work_ids: Collection[str]) -> Decision:
    """Takes work that no longer exists off a decision, without offering it as ready."""
    ledger.need((Work, work_id) for work_id in work_ids)
    for work in filter(None, (ledger.get(Work, work_id) for work_id in work_ids)):
        others = tuple(other for other in work.blocked_by if other != decision.id)
        ledger.put(work.but(blocked_by=others, is_deleted=not others))
    return decision.but(
        blocks={
            work_id: state for work_id, state in decision.blocks.items() if work_id not in work_ids
        },
        in_beads=decision.in_beads.but(
            mirrors={
                work_id: mirror
                for work_id, mirror in decision.in_beads.mirrors.items()
                if work_id not in work_ids
            }
        ),
    )


def _with_block_state(decision: Decision, work_ids: Collection[str], state: BlockState) -> Decision:
    blocks = decision.blocks | dict.fromkeys(work_ids, state)
    return decision.but(blocks=blocks) if work_ids else decision
