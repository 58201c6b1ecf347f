"""What the bridge and the work graph tell a decision about its work."""

from decide.domain.model.commands import Measure, Mirrored
from decide.domain.model.decision import Decision, Mirror
from decide.domain.rules import answers
from decide.domain.rules.ledger import Ledger

UNKNOWN = "bd has no such bead"


def _told(decision: Decision, action: Mirrored) -> Decision:
    mirrors = dict(decision.mirrors)
    for work, found in action.blocks.items():
        mirrors[work] = _merged(
            mirrors.get(work, Mirror()), found, action.database, action.rivals[work]
        )
    beads = decision.beads | ({action.database: action.bead} if action.bead else {})
    return decision.but(mirrors=mirrors, beads=beads)


def is_news(decision: Decision, action: Mirrored) -> bool:
    return action.restored or _told(decision, action) != decision


def mirrored(ledger: Ledger, action: Mirrored) -> Decision:
    before = ledger.decision(action.decision_id)
    if not is_news(before, action):
        return before
    after = _told(before, action)
    changed = [work for work in action.blocks if after.bridged(work) != before.bridged(work)]
    return ledger.record(
        after,
        "restored" if action.restored else "mirrored",
        bead=action.bead,
        confirmed=[work for work in changed if after.bridged(work) == "confirmed"],
        failed=[work for work in changed if after.bridged(work) == "failed"],
    )


def _merged(known: Mirror, found: Mirror, database: str, rivals: int) -> Mirror:
    """With no route to go by, several databases look. One's "not here" is not yet a failure."""
    if found.error != UNKNOWN:
        return found.model_copy(update={"database": database})
    if known.database not in (None, database):
        return known
    missing = tuple(dict.fromkeys([*known.missing_from, database]))
    if len(missing) <= rivals and known.database is None:
        return Mirror(missing_from=missing)
    return Mirror(state="failed", error=UNKNOWN, missing_from=missing)


def measure(ledger: Ledger, action: Measure) -> Decision:
    decision, graph = ledger.decision(action.decision_id), ledger.policy.graph
    if decision.status == "pending" and graph.all_closed(decision.blocks):
        return answers.withdraw(ledger, decision, "All the work that it blocked was closed.")
    ledger.put(decision := decision.but(reach=graph.held_up_by(decision.held_back)))
    return decision
