"""Updates a decision with news from the Beads issue tracker about the work that it blocks.

The bridge is the worker that mirrors each decision as a bead (an issue), and reports back here. A
`Mirror` says how far one block on work has been copied: `owed`, `confirmed` or `failed`.
"""

from decide.domain.handlers import blocking, cancellations
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import THE_SERVICE, handles
from decide.domain.model import events
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Mirror

UNKNOWN = "bd has no such bead"
"""The error that the bridge reports when a database does not contain the work."""


class NoteMirrors(Change, frozen=True):
    """The bridge's report on how a decision stands in one Beads database."""

    verb = "mirrored"
    database: str
    bead: str | None
    blocks: dict[str, Mirror]
    rivals: dict[str, int]
    """For each piece of work, how many other databases might hold it."""
    restored: bool = False
    """Whether the bridge put the bead back after someone closed or deleted it."""


@handles(NoteMirrors, by=THE_SERVICE, to="report for the bridge")
def note_mirrors(ledger: Ledger, report: NoteMirrors) -> Decision:
    before = ledger.decision(report.decision_id)
    if not is_news(before, report):
        return before
    after = _with_report(before, report)
    changed = [work for work in report.blocks if after.bridged(work) != before.bridged(work)]
    kind = events.Restored if report.restored else events.Mirrored
    confirmed = tuple(work for work in changed if after.bridged(work) == "confirmed")
    failed = tuple(work for work in changed if after.bridged(work) == "failed")
    return ledger.record(after, kind(bead=report.bead, confirmed=confirmed, failed=failed))


def is_news(decision: Decision, report: NoteMirrors) -> bool:
    return report.restored or _with_report(decision, report) != decision


def _with_report(decision: Decision, report: NoteMirrors) -> Decision:
    mirrors = dict(decision.in_beads.mirrors)
    for work, reported in report.blocks.items():
        if work not in decision.blocks:
            continue  # It was renamed or deleted while the report was on its way.
        known = mirrors.get(work, Mirror())
        mirrors[work] = _merge_report(known, reported, report.database, report.rivals[work])
    if report.bead:
        decision = decision.but(
            in_beads=decision.in_beads.but(
                beads=decision.in_beads.beads | {report.database: report.bead}
            )
        )
    return decision.but(in_beads=decision.in_beads.but(mirrors=mirrors))


def _merge_report(known: Mirror, reported: Mirror, database: str, rivals: int) -> Mirror:
    """Adds one database's finding. A block fails only once every database lacks the work.

    `known.database` is the one where the work was found, if any. `rivals` counts the databases,
    other than this one, that might hold it.
    """
    if reported.error != UNKNOWN:
        return reported.but(database=database)
    if known.database not in (None, database):
        return known
    missing = tuple(dict.fromkeys([*known.missing_from, database]))
    if len(missing) <= rivals and known.database is None:
        return Mirror(missing_from=missing)
    return Mirror(state="failed", error=UNKNOWN, missing_from=missing)


class MoveWork(Change, frozen=True):
    """Work that the decision blocks was renamed or deleted in Beads."""

    verb = "move_work"
    gone: tuple[str, ...]
    renamed_to: tuple[str, ...]


@handles(MoveWork, by=THE_SERVICE, to="report for the bridge")
def move_work(ledger: Ledger, command: MoveWork) -> Decision:
    decision = ledger.decision(command.decision_id)
    gone = tuple(work for work in command.gone if work in decision.work("blocking", "held"))
    if not gone:
        return decision
    # Withdrawn while it still has its work, so that the bridge closes its bead in that database.
    if (
        decision.status == "pending"
        and not command.renamed_to
        and set(gone) == set(decision.blocks)
    ):
        decision = cancellations.withdraw(ledger, decision, "The work that it blocked was deleted.")
    decision = blocking.block(ledger, blocking.forget(ledger, decision, gone), command.renamed_to)
    if decision.status != "pending":
        decision = blocking.hold(ledger, decision)
    return ledger.record(decision, events.WorkMoved(gone=gone, renamed_to=command.renamed_to))


class Recount(Change, frozen=True):
    """The work graph has changed, so the work that waits for the decision is counted again."""

    verb = "measure"


@handles(Recount, by=THE_SERVICE, to="count a decision's work")
def recount(ledger: Ledger, command: Recount) -> Decision:
    decision = ledger.decision(command.decision_id)
    graph = ledger.env.graph
    if decision.status == "pending" and graph.all_closed(decision.blocks):
        return cancellations.withdraw(ledger, decision, "All the work that it blocked was closed.")
    decision = decision.but(
        in_beads=decision.in_beads.but(reach=graph.held_up_by(decision.held_back))
    )
    ledger.put(decision)
    return decision
