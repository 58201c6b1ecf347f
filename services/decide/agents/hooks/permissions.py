"""Forwards an agent's permission prompt to decide, for a person, rule or policy to approve."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from decide.agents.hooks import call_notes, waiting
from decide.agents.hooks.session import Json, Session, make_encodable, summarize
from decide.agents.hooks.waiting import PromptGone
from decide.client import Conflict, Decision, NotAllowed, claude_sessions, real_paths
from decide.client.approvals import report_if_possible, why_it_may_not_run
from decide.client.operations import action, unanswered_comments
from decide.domain.text import indented, shorten, visible
from decide.domain.tool_calls import agent_tools
from decide.domain.views import calls

_MAX_SURPRISES = 5
_SURPRISE_CHARS = 400


def forward(session: Session) -> Json | None:
    """Asks whether to allow the tool call, and denies it unless it is approved in time.

    While its person is at the keyboard, only a call that is under a policy is asked. A call
    that is too large to be shown whole is refused by the service, which leaves it to the
    runtime's own prompt.
    """
    state = session.look_up("/v1/away?policies=true")
    if not (state["away"] or state.get("has_policies")):
        return None
    tool = session.event["tool_name"]
    args = session.event["tool_input"]
    editable = session.runtime == "claude-code"  # Codex refuses a hook that changes a call.
    where = session.place_of_a_call
    body = where | {"action": action(tool, args, None, editable), "routine": True}
    tested = _dry_run(session, where, tool, args)
    if not (state["away"] or tested["policy"] or tested.get("is_private")):
        return None
    body |= _check_on_this_machine(tested["effects"], where)
    prompt = _Prompt(call_notes.leave(session, args, "waiting"), "agent_id" in session.event)
    try:
        [asked] = waiting.ask_and_wait(session, [body], prompt.must_be_open)
    finally:
        prompt.note.unlink(missing_ok=True)
    # Withdraw the question if it is still pending, since a later approval would have no effect.
    why = (
        "The agent was given the comment."
        if unanswered_comments(asked)
        else "It got no yes in time."
    )
    [record] = waiting.withdraw(session, [asked], f"{why} The call was denied.")
    if not record.answer:
        return _deny(session, summarize(asked if asked.status == "pending" else record))
    if why_not := why_it_may_not_run(record):
        return _deny(session, f"{record.id}: {why_not} Do not try it again in another way.")
    try:
        return _allow(session, session.client.use(record.id))
    except Conflict as error:
        return _deny(session, str(error))


def _dry_run(session: Session, where: Json, tool: str, args: Json) -> Json:
    """What the call would do, and which policy it would be under."""
    place = {name: where.get(name) for name in ("project", "folder", "root", "home", "branch")}
    body = make_encodable({"tool": tool, "args": args, **place})
    try:
        return dict(session.client.call("POST", "/v1/rule-tests/call", body))
    except NotAllowed:  # An agent may ask in a private project whose rules it may not try.
        tested = session.client.call("POST", "/v1/rule-tests/call", body | {"project": None})
        return {**tested, "is_private": True}


def _check_on_this_machine(effects: list[Any], where: Json) -> Json:
    """Returns extra request fields if the call does more than its text shows, as through a symlink.

    `fresh` stops standing rules from answering, and `context` tells the person why.
    """
    if not (surprises := real_paths.find_surprises(effects, where)):
        return {}
    lines = (shorten(visible(each), _SURPRISE_CHARS) for each in surprises[:_MAX_SURPRISES])
    listed = indented("\n".join(lines), 4)
    context = f"The agent's machine shows what the call's text does not:\n\n{listed}"
    return {"fresh": True, "context": context}


@dataclass
class _Prompt:
    """Claude Code's own dialog, which is on the screen while the hook waits."""

    note: Path
    is_subagent: bool
    was_open: bool = False
    busy_polls: int = 0

    def must_be_open(self) -> None:
        """Raises `PromptGone` if the person has answered the dialog at the keyboard."""
        # The note is deleted only once the call ends, so the session's status is an earlier sign.
        # The status does not say whose dialog is open, so it is not used for a subagent.
        status = None if self.is_subagent else claude_sessions.current().get("status")
        self.was_open |= status == "waiting"
        self.busy_polls = self.busy_polls + 1 if self.was_open and status == "busy" else 0
        # Require two polls in a row, since the session is briefly busy between two dialogs.
        if self.busy_polls > 1 or not self.note.exists():
            raise PromptGone("It was answered at the agent's own prompt.")


def _deny(session: Session, why: str) -> Json:
    return session.output(decision={"behavior": "deny", "message": f"Denied. {why}"})


def _allow(session: Session, record: Decision) -> Json:
    edit = calls.edit_in(record)
    args = record.args if edit and record.args is not None else session.event["tool_input"]
    remarks = [f"They changed it before it ran:\n{edit[:2000]}"] if edit else []
    remarks += [f"They add: {shorten(record.rationale, 4000)}"] if record.rationale else []
    if remarks:
        remarks.insert(0, f"{record.resolved_by} allowed {record.id} ({record.question})")
    call_notes.leave(session, args, "allowed", "\n".join([record.id, *remarks]))
    decision: Json = {"behavior": "allow"}
    # Claude Code leaves a plan's dialog open unless the input comes back.
    if edit or session.event["tool_name"] == agent_tools.PLAN:
        decision["updatedInput"] = args
    return session.output(decision=decision)


def after_the_call(session: Session) -> Json | None:
    """Reports the outcome of a call that decide allowed, and gives the model any remarks."""
    if (note := call_notes.take(session)) is None:
        return None
    # Codex sends the same event after a command that failed.
    summary = "Codex does not say whether it succeeded." if session.runtime == "codex" else ""
    has_failed = session.event["hook_event_name"] == "PostToolUseFailure"
    session.client.run(report_if_possible(note.decision_id, not has_failed, summary))
    return session.output(additionalContext=note.remarks) if note.remarks else None
