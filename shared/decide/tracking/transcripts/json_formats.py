"""Extracts messages from the JSON of Claude Code, Codex, Gemini CLI, ChatGPT and chat APIs."""

import re
from collections.abc import Iterator
from typing import Any

from decide.domain.model import prompt_answers
from decide.domain.text import well_formed
from decide.tracking.transcripts.messages import Message, spoken

_SKIP_FLAGS = ("isMeta", "isSidechain", "isCompactSummary")
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_ATTACHED_FILES = "--- Content from referenced files ---"
"""Gemini CLI puts this before the text of the files that a person names."""
_ANSWER_PAIR = re.compile(r'"([^"]{1,2000})"="([^"]{0,2000})"')
"""Matches `"Which database?"="Postgres"` in the result of AskUserQuestion."""


def messages(record: Any) -> Iterator[Message]:
    """The messages in one JSON record. A record of an unknown type holds none."""
    match record:
        case {"role": str(role), "content": str(text)}:  # First, since each case tried costs time.
            yield from spoken(role, text)
        case {"messages": list(inner)}:  # Chat APIs.
            for each in inner:
                yield from messages(each)
        case {"mapping": dict(nodes), "current_node": str(last)}:
            yield from _parse_chatgpt(nodes, last)
        case {"type": "user" | "assistant" as role, "message": {"content": content}}:
            if not any(map(record.get, _SKIP_FLAGS)):
                yield from _parse_answers(record.get("toolUseResult"), content)
                yield from spoken(role, _extract_text(content))
        case {"type": "attachment", "attachment": {"type": "queued_command"} as queued}:
            if _is_typed(queued) and not any(map(record.get, _SKIP_FLAGS)):
                yield from spoken("user", _extract_text(queued.get("prompt")))
        case {"type": "response_item", "payload": payload}:  # Codex; its event_msg repeats these.
            yield from messages(payload)
        case {"role": str(role), "content": content}:
            yield from _parse_answers(None, content)
            yield from spoken(role, _extract_text(content))
        case {"type": "user" | "gemini" as role, "content": content}:
            yield from spoken(role, _extract_text(content).partition(_ATTACHED_FILES)[0])


def conversation(record: dict[str, Any], position: int) -> Iterator[Message]:
    """The messages of a record that holds a whole conversation, as each in an export does."""
    name = str(record.get("conversation_id") or record.get("id") or position or "")
    for number, message in enumerate(messages(record)):
        yield message if number else message._replace(opens=name)


def is_a_summary(record: Any) -> bool:
    """Whether a message of Gemini CLI's is the summary that compression leaves."""
    return isinstance(record, dict) and "<state_snapshot>" in _extract_text(record.get("content"))


def _is_typed(queued: dict[str, Any]) -> bool:
    """Whether a person queued a message. Claude Code queues its tasks' news in the same way."""
    match queued:
        case {"origin": {"kind": kind}} if kind != "human":
            return False
    return queued.get("commandMode", "prompt") == "prompt" and not queued.get("isMeta")


def _extract_text(content: Any) -> str:
    match content:
        case str():
            return content
        case list():
            return "\n\n".join(filter(None, map(_extract_text, content)))
        case {"text": str(text)} if content.get("type", "text") in _TEXT_BLOCKS:
            return "" if content.get("thought") else text
    return ""


def _parse_answers(result: Any, content: Any) -> Iterator[Message]:
    """What a person chose at Claude Code's AskUserQuestion."""
    pairs: list[tuple[Any, Any]] = []
    match result, content:
        case {"answers": dict()}, _:
            pairs = [(q, a.text) for q, a in prompt_answers.answers_in(result).items()]
        case _, [{"type": "tool_result", "content": said}, *_]:
            if re.match(r'[^"\n]{0,30}\banswered[^"\n]{0,30}"', text := _extract_text(said)):
                pairs = _ANSWER_PAIR.findall(text)
    answered = ((q, a) for q, a in pairs if prompt_answers.is_answer(a))
    if given := tuple((well_formed(q), well_formed(a)) for q, a in answered):
        yield Message("user", "", given)


def _parse_chatgpt(nodes: dict[str, Any], last: str) -> Iterator[Message]:
    """Yields the branch of ChatGPT's tree of messages that ends at the node `last`."""
    branch = []
    while isinstance(node := nodes.pop(last, None), dict):
        branch.append(node.get("message") or {})
        last = str(node.get("parent"))
    for message in reversed(branch):
        match message:
            case {"author": {"role": str(role)}, "content": {"parts": parts}}:
                # A message with another recipient is a call to a tool.
                if message.get("weight") != 0 and message.get("recipient") in (None, "all"):
                    yield from spoken(role, _extract_text(parts))
