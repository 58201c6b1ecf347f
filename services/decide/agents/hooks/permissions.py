"""Forwards an agent's permission prompt to decide, for a person, rule or policy to approve."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from decide.agents.hooks import (
    afterwards,
    banner,
    call_notes,
    file_diffs,
    recent_words,
    steering,
    waiting,
)
from decide.agents.hooks.hook_run import HookRun, Json, make_encodable, summarize
from decide.agents.hooks.waiting import PromptGone
from decide.client import Conflict, Decision, NotAllowed, claude_sessions, last_away, real_paths
from decide.client.approvals import report_if_possible, why_it_may_not_run
from decide.client.operations import action, unanswered_comments
from decide.domain.text import indented, shorten, visible
from decide.domain.tool_calls import agent_tools
from decide.domain.views import calls

_MAX_SURPRISES = 5
_SURPRISE_CHARS = 400


def forward(hook: HookRun) -> Json | None:
    """Asks whether to allow the tool call, and denies it unless it is approved in time.

    While its person is at the keyboard, only a call that is under a policy is asked. A call
    that is too large to be shown whole is refused by the service, which leaves it to the
    runtime's own prompt.
    """
    steering.take(hook, only_a_stop=True)
    if stop := steering.pending_stop(hook):
        return _deny_and_stop(hook, stop)
    prompt = _Prompt(call_notes.leave(hook, hook.event["tool_input"], "waiting"), hook.is_subagent)
    try:
        body = waiting.once_the_service_is_up(
            hook, partial(_build_request, hook), prompt.must_be_open
        )
        if body is None:
            steering.report(hook, "waiting")
            return None
        on_waiting = banner.show if hook.is_subagent else lambda _: None
        [asked] = waiting.ask_and_wait(hook, [body], prompt.must_be_open, on_waiting)
    finally:
        prompt.note.unlink(missing_ok=True)
    # Withdraw the question if it is still pending, since a later approval would have no effect.
    why = (
        "The agent was given the comment."
        if unanswered_comments(asked)
        else "It got no yes in time."
    )
    [record] = waiting.withdraw(hook, [asked], f"{why} The call was denied.")
    if record.stop:
        steering.note_a_stop(hook, record)
    if not record.answer:
        return _deny(hook, summarize(asked if asked.status == "pending" else record))
    if why_not := why_it_may_not_run(record):
        return _deny(hook, f"{record.id}: {why_not} Do not try it again in another way.")
    try:
        return _allow(hook, hook.client.use(record.id))
    except Conflict as error:
        return _deny(hook, str(error))


def _build_request(hook: HookRun) -> Json | None:
    """None if the prompt is to stay at the keyboard."""
    state = hook.look_up("/v1/away?policies=true")
    last_away.remember(state["away"])
    if not (state["away"] or state.get("has_policies")):
        return None
    tool = hook.event["tool_name"]
    args = hook.event["tool_input"]
    editable = hook.runtime == "claude-code"  # Codex refuses a hook that changes a call.
    where = hook.place_of_a_call
    body = where | {"action": action(tool, args, None, editable), "routine": True}
    tested = _dry_run(hook, where, tool, args)
    if not (state["away"] or tested["policy"] or tested.get("is_private")):
        return None
    body |= _check_on_this_machine(tested["effects"], where)
    if tested["verdict"] == "ask" or body.get("fresh"):  # Only then does a person read it.
        body |= recent_words.request_fields(hook) | file_diffs.request_fields(tool, args, where)
    return body


def _dry_run(hook: HookRun, where: Json, tool: str, args: Json) -> Json:
    """What the call would do, and which policy it would be under."""
    place = {name: where.get(name) for name in ("project", "folder", "root", "home", "branch")}
    body = make_encodable({"tool": tool, "args": args, **place})
    try:
        return dict(hook.client.call("POST", "/v1/rule-tests/call", body))
    except NotAllowed:  # An agent may ask in a private project whose rules it may not try.
        tested = hook.client.call("POST", "/v1/rule-tests/call", body | {"project": None})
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


def _deny(hook: HookRun, why: str) -> Json:
    # A stop withdraws the prompt, and the watcher may not have heard of it yet.
    words = steering.take(hook, ask=True)
    stop = steering.pending_stop(hook)
    message = "\n\n".join(filter(None, (f"Denied. {why}", words, stop)))
    if stop:
        return _deny_and_stop(hook, message)
    return hook.output(decision={"behavior": "deny", "message": message})


def _deny_and_stop(hook: HookRun, message: str) -> Json:
    interrupt = {"interrupt": True} if hook.runtime == "claude-code" else {}  # Codex refuses it.
    return hook.output(decision={"behavior": "deny", "message": message, **interrupt})


def _allow(hook: HookRun, record: Decision) -> Json:
    edit = calls.edit_in(record)
    args = record.args if edit and record.args is not None else hook.event["tool_input"]
    remarks = [f"They changed it before it ran:\n{edit[:2000]}"] if edit else []
    remarks += [f"They add: {shorten(record.rationale, 4000)}"] if record.rationale else []
    if remarks:
        remarks.insert(0, f"{record.resolved_by} allowed {record.id} ({record.question})")
    call_notes.leave(hook, args, "allowed", "\n".join([record.id, *remarks]))
    decision: Json = {"behavior": "allow"}
    # Claude Code leaves a plan's dialog open unless the input comes back.
    if edit or hook.event["tool_name"] == agent_tools.PLAN:
        decision["updatedInput"] = args
    return hook.output(decision=decision)


def after_the_call(hook: HookRun) -> str:
    """Reports the outcome of a call that decide allowed, and returns its approver's remarks."""
    if (note := call_notes.take(hook)) is None:
        return ""
    # Codex sends the same event after a command that failed.
    summary = "Codex does not say whether it succeeded." if hook.runtime == "codex" else ""
    has_failed = hook.event["hook_event_name"] == "PostToolUseFailure"
    report = report_if_possible(note.decision_id, not has_failed, summary)
    afterwards.defer(partial(hook.client.run, report))
    return note.remarks
