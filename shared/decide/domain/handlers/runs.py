"""One approval, one run: the asker uses its approval before it runs the call, and then reports."""

from decide.domain.errors import BadInput, Conflict, NotAllowed
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import AGENTS_AND_PEOPLE, handles
from decide.domain.model import events
from decide.domain.model.commands import Change
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Run, RunOutcome
from decide.domain.stored import Restoration
from decide.domain.times import iso, to_the_second


class Use(Change, frozen=True):
    verb = "use"


@handles(Use, by=AGENTS_AND_PEOPLE, to="use an approval")
def use(ledger: Ledger, command: Use) -> Decision:
    decision = _own_call(ledger, command.decision_id)
    if why_not := _why_unusable(ledger, decision):
        raise Conflict(f"The approval of {decision.id} {why_not}.")
    return ledger.record(decision.but(run=Run(used_at=ledger.now)), events.Used())


def _run_of(ledger: Ledger, decision: Decision) -> Run | None:
    """The call's run, under this answer or under any that it has reversed."""
    while not decision.run and decision.lineage.supersedes:
        decision = ledger.decision(decision.lineage.supersedes)
    return decision.run


def _why_unusable(ledger: Ledger, decision: Decision) -> str | None:
    if run := _run_of(ledger, decision):
        used_at = to_the_second(iso(run.used_at))
        return f"was already used at {used_at}. One approval is for one run"
    if decision.lineage.superseded_by or decision.is_failed_reversal:
        current = decision.lineage.superseded_by or decision.lineage.reverses
        return f"does not stand. See {current}"
    if decision.approved_args is None or (decision.answer and decision.answer.authority == "auto"):
        return "has not been given, so the call may not run"
    if decision.valid_until is not None and ledger.now > decision.valid_until:
        return f"lapsed at {to_the_second(iso(decision.valid_until))}. Ask again"
    restoration = ledger.get(Restoration, "last")
    if restoration and decision.changed_at < restoration.at:
        return "is from before the store was restored, so it may have been used. Ask again"
    return None


class ReportOutcome(Change, frozen=True):
    verb = "report_outcome"
    ok: bool
    summary: str = ""


@handles(ReportOutcome, by=AGENTS_AND_PEOPLE, to="report an outcome")
def report_outcome(ledger: Ledger, command: ReportOutcome) -> Decision:
    decision = _own_call(ledger, command.decision_id)
    run = decision.run
    if run is None:
        raise Conflict(f"The approval of {decision.id} has not been used, so it has no outcome.")
    if run.outcome:
        if (run.outcome.ok, run.outcome.summary) != (command.ok, command.summary):
            raise Conflict(f"{decision.id} already has an outcome. The first one stands.")
        return decision
    outcome = RunOutcome(ok=command.ok, summary=command.summary, at=ledger.now)
    return ledger.record(decision.but(run=run.but(outcome=outcome)), events.Finished(ok=command.ok))


def _own_call(ledger: Ledger, decision_id: str) -> Decision:
    decision = ledger.decision(decision_id)
    if decision.action is None:
        raise BadInput(f"{decision.id} is not a tool call, so it has no run.")
    if not ledger.visibility.is_asker_of(decision):
        raise NotAllowed(f"Only {decision.requestors[0].name}, who asked, runs {decision.id}.")
    return decision
