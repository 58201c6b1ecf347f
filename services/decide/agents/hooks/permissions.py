"""A permission prompt as an action, which a signed-in person or their standing rule approves."""

from dataclasses import dataclass
from pathlib import Path

from decide.agents.hooks import call_notes, waiting
from decide.agents.hooks.session import Json, Session, sendable, summary
from decide.agents.hooks.waiting import PromptGone
from decide.client import Decision, claude_sessions, real_paths
from decide.client.approvals import why_it_may_not_run
from decide.client.operations import action, unanswered
from decide.domain.text import indented, shorten, visible
from decide.domain.tool_calls import agent_tools
from decide.domain.views import calls

_MAX_SURPRISES = 5
_SURPRISE_CHARS = 400


def forward(session: Session) -> Json:
    """Asks whether to allow the tool call, and denies it unless it is approved in time.

    A call that is too large to be shown whole is refused by the service, which leaves it to the
    runtime's own prompt.
    """
    tool = session.event["tool_name"]
    args = session.event["tool_input"]
    editable = session.runtime == "claude-code"  # Codex refuses a hook that changes a call.
    where = session.place_of_a_call
    body = where | {"action": action(tool, args, None, editable), "routine": True}
    body |= _what_its_text_hides(session, where, tool, args)
    prompt = _Prompt(call_notes.leave(session, args, "waiting"), "agent_id" in session.event)
    try:
        [asked] = waiting.answers(session, [body], prompt.must_be_open)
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


def _what_its_text_hides(session: Session, where: Json, tool: str, args: Json) -> Json:
    """If this machine shows more than the call's text, the fields that take it to a person."""
    place = {name: where.get(name) for name in ("folder", "root", "home", "branch")}
    body = sendable({"tool": tool, "args": args, **place})
    effects = session.client.call("POST", "/v1/rule-tests/call", body)["effects"]
    if not (surprises := real_paths.surprises(effects, where)):
        return {}
    lines = (shorten(visible(each), _SURPRISE_CHARS) for each in surprises[:_MAX_SURPRISES])
    listed = indented("\n".join(lines), 4)
    context = f"The agent's machine shows what the call's text does not:\n\n{listed}"
    return {"fresh": True, "context": context}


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
