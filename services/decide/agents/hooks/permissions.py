"""A permission prompt as an action, which a signed-in person or their standing rule approves."""

from dataclasses import dataclass
from pathlib import Path

from decide.agents.hooks import call_notes, real_paths, waiting
from decide.agents.hooks.session import Json, Session, summary
from decide.agents.hooks.waiting import PromptGone
from decide.client import Decision, claude_sessions
from decide.client.approvals import why_it_may_not_run
from decide.client.operations import action, unanswered
from decide.domain.text import shorten
from decide.domain.tool_calls import agent_tools
from decide.domain.views import calls


def forward(session: Session) -> Json:
    """Asks whether to allow the tool call, and denies it unless it is approved in time.

    A call that is too large to be shown whole is refused by the service, which leaves it to the
    runtime's own prompt.
    """
    tool, args = session.event["tool_name"], session.event["tool_input"]
    editable = session.runtime == "claude-code"  # Codex refuses a hook that changes a call.
    body = session.place_of_a_call | {"action": action(tool, args, None, editable), "routine": True}
    prompt = _Prompt(call_notes.leave(session, args, "waiting"), "agent_id" in session.event)
    try:
        asked = _asked_as_it_really_is(session, body)
        [asked] = waiting.answers(session, [body], prompt.must_be_open, [asked])
    finally:
        prompt.note.unlink(missing_ok=True)
    # A later yes would allow nothing, so nobody should be left to give one.
    why = "The agent was given the comment." if unanswered(asked) else "It got no yes in time."
    [record] = waiting.withdraw(session, [asked], f"{why} The call was denied.")
    if not record.answer:
        return _denied(session, summary(asked if asked.status == "pending" else record))
    if why_not := why_it_may_not_run(record):
        return _denied(session, f"{record.id}: {why_not} Do not try it again in another way.")
    return _allowed(session, record)


def _asked_as_it_really_is(session: Session, body: Json) -> Decision:
    """Asks the call. If this machine shows more than its text does, a person is asked, and told.

    `body` is changed to what was asked last.
    """
    asked = waiting.ask(session, body)
    surprises = [] if asked.approved is False else real_paths.surprises(asked)
    if not surprises:
        return asked
    waiting.withdraw(session, [asked], "It is asked again, with what its text does not show.")
    body |= {"fresh": True, "context": real_paths.as_context(surprises, asked)}
    return waiting.ask(session, body)


@dataclass
class _Prompt:
    """Claude Code's own dialog, which is on the screen while the hook waits."""

    note: Path
    of_a_subagent: bool
    seen: bool = False
    looks_without: int = 0

    def must_be_open(self) -> None:
        # The note goes only when the call has ended, which may be much later than its dialog.
        # The session's state does not say whose dialog is open, so a subagent's cannot go by it.
        status = None if self.of_a_subagent else claude_sessions.current().get("status")
        self.seen |= status == "waiting"
        self.looks_without = self.looks_without + 1 if self.seen and status == "busy" else 0
        # It takes two looks, since the session is busy for a moment between two dialogs.
        if self.looks_without > 1 or not self.note.exists():
            raise PromptGone("It was answered at the agent's own prompt.")


def _denied(session: Session, why: str) -> Json:
    return session.output(decision={"behavior": "deny", "message": f"Denied. {why}"})


def _allowed(session: Session, record: Decision) -> Json:
    edit = calls.edit_in(record)
    args = record.args if edit and record.args is not None else session.event["tool_input"]
    remarks = [f"They changed it before it ran:\n{edit[:2000]}"] if edit else []
    remarks += [f"They add: {shorten(record.rationale, 4000)}"] if record.rationale else []
    if remarks:
        remarks.insert(0, f"{record.resolved_by} allowed {record.id} ({record.question})")
    call_notes.leave(session, args, "allowed", "\n".join(remarks))
    decision: Json = {"behavior": "allow"}
    # Claude Code leaves a plan's dialog open unless the input comes back.
    if edit or session.event["tool_name"] == agent_tools.PLAN:
        decision["updatedInput"] = args
    return session.output(decision=decision)


def after_the_call(session: Session) -> Json | None:
    remarks = call_notes.take(session)
    return session.output(additionalContext=remarks[0]) if remarks else None
