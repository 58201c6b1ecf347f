"""Records a question that an agent reports as settled outside the service.

Either a person answered in the agent's own interface, or the agent applied its default. Nothing
verifies a report, so it may not settle anything that work or other people depend on. On an event,
`local` says that the question was settled outside the service.
"""

from decide.domain.errors import BadInput, NotAllowed
from decide.domain.handlers import answers, drafts, permissions, requests
from decide.domain.handlers.ledger import Ledger
from decide.domain.handlers.permissions import AGENTS_AND_PEOPLE, handles
from decide.domain.model import events
from decide.domain.model.bodies import Reply
from decide.domain.model.commands import Command
from decide.domain.model.decision import Decision
from decide.domain.model.question import Question


class Report(Command, frozen=True):
    verb = "report"
    question: Question
    reply: Reply | None
    """None if the agent applied the default."""


@handles(Report, by=AGENTS_AND_PEOPLE, to="report")
def report(ledger: Ledger, command: Report) -> Decision:
    asked = command.question
    if asked.blockers or asked.assignees or asked.deadline or asked.quorum or asked.after:
        raise NotAllowed("What was settled elsewhere waits for nobody, and blocks nothing.")
    if asked.action or asked.input is not None or asked.not_by or asked.callback:
        raise NotAllowed("A report takes no action, input, not_by or callback. Ask the question.")
    if asked.attachments:
        raise BadInput("A report takes no attachments. Leave them out.")
    if asked.key and (earlier := requests.asked_before(ledger, asked)):
        return _settle_existing(ledger, earlier, command.reply)
    decision = requests.new_draft(ledger, asked)
    requests.remember_key(ledger, decision, decision.id)
    decision = ledger.record(decision, events.Requested(local=True))
    if command.reply is None:
        if not (decision.recommended or (decision.options and decision.kind == "informational")):
            raise BadInput("With no answer to record, recommend the default that was applied.")
        how = events.Resolved(authority="auto", local=True)
        return answers.settle(ledger, decision, answers.default_answer(ledger, decision), how)
    # It was never a stored question, so this settles nothing that anyone else waits for.
    answer = answers.read_reply(ledger, decision, command.reply, "reported")
    how = events.Resolved(authority="reported", local=True)
    return ledger.record(drafts.answered(decision, answer), how)


def _settle_existing(ledger: Ledger, earlier: Decision, reply: Reply | None) -> Decision:
    """Answers the pending decision with the report's idempotency key, or else replays it."""
    if earlier.status != "pending" or reply is None:
        ledger.replayed = True
        return earlier
    permissions.must_be_entitled(ledger.actor, earlier, "reported")
    return answers.settle(ledger, earlier, answers.read_reply(ledger, earlier, reply, "reported"))
