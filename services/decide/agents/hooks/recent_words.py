"""Finds an agent's task, and what it has just said, at the end of its transcript."""

import contextlib
import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from decide.agents.hooks.hook_run import HookRun, Json
from decide.agents.hooks.session_files import WAKE_UP
from decide.domain import limits
from decide.domain.masking import masked
from decide.domain.text import last_part, well_formed

_WINDOW = 1024 * 1024
"""The bytes that are read at each end of a transcript, however long it is."""
_FEWEST_WORDS = 3
"""A shorter prompt, such as "go on", does not replace the task."""
_MAX_CHARS_MASKED = 20_000
_LAG = 0.5
"""Seconds for which Claude Code may not yet have written the call that a hook is about."""


def as_last_words(message: str) -> str:
    """Masks first, since a credential that is cut short is no longer recognised."""
    whole = masked(well_formed(message[-_MAX_CHARS_MASKED:]))
    return last_part(whole.strip(), limits.LAST_WORDS_CHARS)


def task_in(prompt: str, *, has_task: bool) -> str:
    """The new task that a prompt sets. Empty if it is the runtime's own, or a short reply."""
    from decide.tracking.transcripts.messages import spoken

    typed = "".join(message.text for message in spoken("user", prompt))
    is_a_reply = len(typed.split(maxsplit=_FEWEST_WORDS)) < _FEWEST_WORDS and len(typed) < 20
    if typed == WAKE_UP or (is_a_reply and has_task):
        return ""
    task = masked(typed[:_MAX_CHARS_MASKED])
    return task if len(task) <= limits.TASK_CHARS else task[: limits.TASK_CHARS - 1] + "…"


def request_fields(hook: HookRun) -> Json:
    """The `task` and `last_words` of a request. Either is empty if it cannot be found."""
    path = Path(str(hook.event.get("transcript_path") or "")).expanduser()
    own = path
    if hook.is_subagent and hook.runtime == "claude-code":
        own = path.parent / path.stem / "subagents" / f"agent-{hook.event['agent_id']}.jsonl"
    records = _read_once_written(hook, own)
    last_words = ""
    for by_person, text in _messages(records):
        last_words = "" if by_person else text
    known = hook.files.known()
    if known.get("has_task"):  # Once the service has the task, it adds it to each question.
        task = known.get("task", "")
    else:
        task = _last_task(_read(path, -_WINDOW)) or _last_task(_read(path, 0))
    return {"task": task, "last_words": as_last_words(last_words)}


def _last_task(records: list[Json]) -> str:
    task = ""
    for by_person, text in _messages(record for record in records if not record.get("isSidechain")):
        if by_person:
            task = task_in(text, has_task=bool(task)) or task
    return task


def _messages(records: Iterable[Json]) -> Iterator[tuple[bool, str]]:
    """For each message: whether a person wrote it, and its text."""
    from decide.tracking.transcripts import json_formats

    for record in records:
        for message in json_formats.messages(record | {"isSidechain": False}):
            if message.text:
                yield message.by_person, message.text


def _read(path: Path, offset: int) -> list[Json]:
    """The whole records in one window of a transcript. A negative offset counts from its end."""
    if not path.is_file():
        return []
    records = []
    with contextlib.suppress(OSError), path.open("rb") as file:
        file.seek(offset if offset >= 0 else max(path.stat().st_size + offset, 0))
        for line in file.read(_WINDOW).splitlines():
            with contextlib.suppress(ValueError, RecursionError):  # The window cuts two lines.
                records.append(json.loads(line))
    return [record for record in records if isinstance(record, dict)]


def _read_once_written(hook: HookRun, path: Path) -> list[Json]:
    tool = hook.event.get("tool_name")
    is_before_the_call = tool and hook.event["hook_event_name"] != "PostToolUse"
    may_lag = is_before_the_call and hook.runtime == "claude-code" and hook.files.known()
    give_up = time.monotonic() + (_LAG if may_lag else 0)
    while True:
        records = _read(path, -_WINDOW)
        if time.monotonic() >= give_up or tool in _tools_awaiting_a_result(records):
            return records
        time.sleep(_LAG / 20)


def _tools_awaiting_a_result(records: list[Json]) -> list[str]:
    tools: dict[str, str] = {}
    for record in records:
        match record:
            case {"message": {"content": list(blocks)}}:
                for block in blocks:
                    match block:
                        case {"type": "tool_use", "id": str(call_id), "name": str(name)}:
                            tools[call_id] = name
                        case {"type": "tool_result", "tool_use_id": str(call_id)}:
                            tools.pop(call_id, None)
    return list(tools.values())
