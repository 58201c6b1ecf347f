"""What was settled outside the service: at an agent's own prompt, or by its default."""

from decide.domain.errors import BadInput, NotAllowed
from decide.domain.model.commands import Report
from decide.domain.model.decision import Decision
from decide.domain.rules import answers, drafts, requests
from decide.domain.rules.ledger import Ledger


def report(ledger: Ledger, action: Report) -> tuple[Decision, bool]:
    """The decision, and whether it was there before."""
    asked = action.question
    if asked.blockers or asked.assignees or asked.deadline or asked.quorum or asked.after:
        raise NotAllowed("What was settled elsewhere waits for nobody, and blocks nothing.")
    decision, known = requests.find_or_draft(ledger, action.question, join_pending=False)
    if known and decision.status == "pending" and action.reply:
        answers.must_be_entitled(ledger.actor, decision, "reported")
        answer = answers.read_reply(ledger, decision, action.reply, "reported")
        return answers.settle(ledger, decision, answer), False
    if known:
        return decision, True
    requests.remember_key(ledger, decision, decision.id)
    decision = ledger.record(decision, "requested", local=True)
    if action.reply is None:
        if not (decision.recommended or (decision.options and decision.kind == "informational")):
            raise BadInput("With no answer to record, recommend the default that was applied.")
        return answers.apply_default(ledger, decision, local=True), False
    # It was never a stored question, so this settles nothing that anyone else waits for.
    answer = answers.read_reply(ledger, decision, action.reply, "reported")
    decision = drafts.answered(decision, answer)
    return ledger.record(decision, "resolved", authority="reported", local=True), False
