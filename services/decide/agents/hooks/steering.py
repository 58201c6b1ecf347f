"""Reports a session's state, and brings it what its person has told it: instructions and stops."""

import contextlib
from typing import Any

from decide.agents.hooks import recent_words, watcher
from decide.agents.hooks.hook_run import TIMEOUT, HookRun, Json
from decide.agents.hooks.session_files import read
from decide.agents.hooks.waiting import PromptGone
from decide.client import DecideError, Decision
from decide.domain.model.kinds import SessionState
from decide.settings import home

_PLACE_FIELDS = ("project", "branch", "host", "session_name")


class Instructed(PromptGone):
    """An instruction has arrived while the Stop hook was waiting for something else."""


def raise_if_instructed(hook: HookRun) -> None:
    if hook.files.unread.exists():
        raise Instructed("The agent was given an instruction.")


def _send(hook: HookRun, **fields: Any) -> list[Decision]:
    """Sends a report, and returns the unread instructions. A failure is left to the watcher."""
    with contextlib.suppress(DecideError):
        unread = hook.client.report_session(hook.session_id, timeout=TIMEOUT, **fields)
        hook.files.forget_task(fields.get("task"))
        return unread
    return []


def report(hook: HookRun, state: SessionState, task: str = "", **more: Any) -> list[Decision]:
    """Reports the session's state, and sees to it that the session has a watcher."""
    place = hook.place
    fields = {name: place[name] for name in _PLACE_FIELDS if name in place} | {"state": state}
    fields |= {"task": task} if task else {}
    files = hook.files
    # In the session's server, the agent is not among this process's ancestors.
    pid = watcher.agent_pid(hook.runtime) or files.known().get("pid")
    if pid:
        has_task = bool(task or files.known().get("has_task"))
        is_interrupted = hook.event["hook_event_name"] == "Interrupt"
        local = {"pid": pid, "runtime": hook.runtime, "is_interrupted": is_interrupted}
        files.remember(has_task=has_task, **local, **fields)
    unread = _send(hook, can_be_woken=files.can_be_woken(), **fields, **more)
    if pid:
        watcher.start(hook.session_id, files)
    return unread


def start_turn(hook: HookRun) -> Json | None:
    """Notes the task in a new prompt, and adds any instructions that came while it was idle."""
    files = hook.files
    files.stop.unlink(missing_ok=True)
    prompt = str(hook.event.get("prompt", ""))
    task = recent_words.task_in(prompt, has_task=bool(files.known().get("has_task")))
    unread = report(hook, "working", task)
    files.woken.unlink(missing_ok=True)
    # A stop that is still unread was meant for the turn before.
    if words := _in_words([each for each in _claim(hook, unread) if not each.stop]):
        return hook.output(additionalContext=words) | {"systemMessage": words}
    return None


def end_turn(hook: HookRun, *, tell_its_person: bool) -> None:
    files = hook.files
    files.stop.unlink(missing_ok=True)
    last_words = recent_words.as_last_words(hook.event.get("last_assistant_message") or "")
    if unread := report(hook, "idle", last_words=last_words, finished=tell_its_person):
        files.note_unread(unread[-1].id, is_a_stop=False)


def note_a_step(hook: HookRun) -> None:
    """A tool has run, so the agent is no longer idle or at a prompt of its own."""
    if hook.files.known().get("state", "working") != "working" and not hook.is_subagent:
        report(hook, "working")


def take(hook: HookRun, *, only_a_stop: bool = False, ask: bool = False) -> str:
    """Takes the unread instructions, and returns them in words for the model.

    A stop is kept for `pending_stop`. Words that follow it stay unread, and wake the agent once it
    has stopped. The service is asked only if the watcher has seen an instruction, if there is no
    watcher, or with `ask`.
    """
    files = hook.files
    if not (ask or files.unread.exists() or not files.is_watched()):
        return ""
    only_a_stop |= hook.is_subagent  # Words are for the main agent.
    if not only_a_stop:
        files.unread.unlink(missing_ok=True)
    unread = _send(hook)
    for stop in _claim(hook, [each for each in unread if each.stop]):
        note_a_stop(hook, stop)
    if only_a_stop or files.stop.exists():
        return ""
    return _in_words(_claim(hook, [each for each in unread if not each.stop]))


def _claim(hook: HookRun, unread: list[Decision]) -> list[Decision]:
    """Marks the instructions as read, and returns those that no other hook has delivered."""
    claimed = [each for each in unread if hook.files.claim(each.id)]
    if unread:
        _send(hook, read=[each.id for each in unread])
    return claimed


def _in_words(instructions: list[Decision]) -> str:
    return "\n\n".join(
        f"Your user, {each.resolved_by}, tells you through decide:\n{each.answer}"
        for each in instructions
    )


def note_a_stop(hook: HookRun, record: Decision) -> None:
    words = f"{record.resolved_by} has stopped you through decide. Do nothing more: end your turn."
    home.write_privately(hook.files.stop, words)


def pending_stop(hook: HookRun) -> str:
    """The words of a stop that the caller must now put into effect. Empty if there is none.

    A hook can end Claude Code's turn at once. Codex has to end its own, so until it does, the
    stop stays in force and each of its tool calls is denied.
    """
    words = read(hook.files.stop)
    if words and hook.runtime == "claude-code" and not hook.is_subagent:
        end_turn(hook, tell_its_person=False)  # Claude Code fires no Stop hook after this.
    return words


def deny_the_call(hook: HookRun, stop: str) -> Json:
    """The output of a PreToolUse hook that puts a stop into effect."""
    denial = hook.output(permissionDecision="deny", permissionDecisionReason=stop)
    ending = {"continue": False, "stopReason": stop} if hook.runtime == "claude-code" else {}
    return denial | ending
