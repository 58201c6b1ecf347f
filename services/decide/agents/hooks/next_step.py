"""At the end of a turn, asks a person who is away for the agent's next instruction."""

import secrets
from functools import partial

from decide.agents.hooks import recent_words, steering, waiting
from decide.agents.hooks.hook_run import HookRun, Json
from decide.client.operations import unanswered_comments
from decide.domain import limits
from decide.domain.text import well_formed

_QUESTION = "The agent has finished its turn. What next? Answer in your own words to instruct it."
_OPTIONS = ("Let it stop", "Carry on: It goes on as its message proposes.")
_CARRY_ON = 2  # The position of "Carry on" in `_OPTIONS`, from 1.


def awaits_a_subagent(hook: HookRun) -> bool:
    """Whether a subagent is still running. Background shells are ignored, as they may never end."""
    tasks = hook.event.get("background_tasks") or ()
    return any(each.get("type") in ("subagent", "workflow") for each in tasks)


def ask(hook: HookRun) -> Json | None:
    body = hook.place | {
        "question": _QUESTION,
        "options": _OPTIONS,
        "context": _keep_tail(hook.event.get("last_assistant_message") or ""),
        "task": recent_words.request_fields(hook)["task"],
        "routine": True,
        "key": secrets.token_hex(12),
    }
    [asked] = waiting.ask_and_wait(hook, [body], partial(steering.raise_if_instructed, hook))
    comments = [f"{each['by']} writes: {each['text']}" for each in unanswered_comments(asked)]
    why = "The agent was given the comment." if comments else "No reply came, so it has stopped."
    [record] = waiting.withdraw(hook, [asked], why)
    is_instruction = record.free_text or record.chosen_index == _CARRY_ON
    if is_instruction and record.approved is not False:
        said = "\n".join(filter(None, (record.free_text or "Carry on.", record.rationale)))
        instruction = f"{record.resolved_by} read your last message, and replies:\n{said}"
        return hook.go_on("\n".join([*comments, instruction]))
    if comments and asked.status == "pending":
        return hook.go_on("\n".join(comments))
    return None


def _keep_tail(message: str) -> str:
    """Cuts the start off a message that is too long, since an agent's question comes at the end."""
    data = well_formed(message).encode()
    room = limits.CONTEXT_BYTES - 100
    if len(data) <= room:
        return data.decode()
    return "(The start is left out.)\n\n…" + data[-room:].decode(errors="ignore")
