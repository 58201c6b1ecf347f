"""Replays transcripts that are edit logs, in which a later record can undo earlier messages.

A message is "standing" if it is still in the conversation, and "taken back" if it was undone.
"""

from collections.abc import Iterator
from typing import Any, Protocol

from decide.tracking.transcripts import json_formats
from decide.tracking.transcripts.messages import Message

Record = dict[str, Any]

_ASK_TOOL = "AskUserQuestion"
_START = -1
"""The position before the first message."""


class EditLog(Protocol):
    def add(self, record: Record) -> None: ...

    def standing(self) -> list[Message]:
        """The conversation as it is after the last record."""

    def taken_back(self) -> set[str]:
        """The IDs of the messages that were written and no longer stand."""


class _Tree:
    """All messages, each linked to the one before. The conversation is the branch at `_tip`."""

    def __init__(self) -> None:
        self._written: list[Message] = []
        self._previous: list[int] = []
        self._tip = _START

    def _append(self, record: Record, message_id: object) -> None:
        for message in json_formats.messages(record):
            self._written.append(message._replace(id=str(message_id or "")))
            self._previous.append(self._tip)
            self._tip = len(self._written) - 1

    def standing(self) -> list[Message]:
        branch = []
        at = self._tip
        while at != _START:
            branch.append(self._written[at])
            at = self._previous[at]
        return branch[::-1]

    def taken_back(self) -> set[str]:
        standing = {each.id for each in self.standing()}
        return {each.id for each in self._written} - standing - {""}


class ClaudeCodeLog(_Tree):
    """Each record names its parent. After a rewind, the next one names an earlier parent."""

    def __init__(self) -> None:
        super().__init__()
        self._tip_after: dict[str, int] = {}
        self._session: object = None
        self._reply_id: object = None
        self._other_calls: set[str] = set()

    def add(self, record: Record) -> None:
        name = record.get("uuid")
        if not isinstance(name, str):
            self._append(record, None)
            return
        # A resumed session may write old records again.
        if record.get("isSidechain") or name in self._tip_after:
            return
        position = self._find_parent_position(record)
        if self._is_a_turn(record):
            self._tip = position
            self._other_calls.update(_calls_to_other_tools(record))
            if not self._is_another_tools_result(record):
                self._append(record, name)
            position = self._tip
            self._session = record.get("sessionId")
        self._tip_after[name] = position

    def _find_parent_position(self, record: Record) -> int:
        """Returns the index of the message that this record follows."""
        if self._is_within_a_reply(record):
            return self._tip
        match record:
            case {"compactMetadata": {"messagesSummarized": _}}:
                return self._tip  # "Summarize from here" shortens messages, and takes none back.
            case {"parentUuid": str(parent)} | {"logicalParentUuid": str(parent)}:
                return self._tip_after.get(parent, self._tip)
            case {"subtype": "compact_boundary"} | {"isCompactSummary": True}:
                return self._tip
            case {"parentUuid": None} if record.get("sessionId") == self._session:
                return _START
        return self._tip

    def _is_within_a_reply(self, record: Record) -> bool:
        """Whether it is a tool's result or continues a reply. Those branch without a rewind."""
        match record:
            case {"message": {"content": [{"type": "tool_result"}, *_]}}:
                return True
            case {"type": "assistant", "message": {"id": str(reply)}}:
                is_same_reply = reply == self._reply_id
                self._reply_id = reply
                return is_same_reply
        return False

    def _is_another_tools_result(self, record: Record) -> bool:
        """Whether it is the result of a tool other than AskUserQuestion, which holds no answer."""
        match record:
            case {"message": {"content": [{"type": "tool_result", "tool_use_id": str(call)}, *_]}}:
                return call in self._other_calls
        return False

    @staticmethod
    def _is_a_turn(record: Record) -> bool:
        match record:
            case {"type": "user" | "assistant"} | {"attachment": {"type": "queued_command"}}:
                return True
        return False


def _calls_to_other_tools(record: Record) -> Iterator[str]:
    """The IDs of the calls in a record of Claude Code's, but for those to AskUserQuestion."""
    match record:
        case {"message": {"content": list(blocks)}}:
            for block in blocks:
                match block:
                    case {"type": "tool_use", "id": str(call), "name": name} if name != _ASK_TOOL:
                        yield call


class CodexLog(_Tree):
    """An event takes back the last few of the person's turns, with all that followed them."""

    def __init__(self) -> None:
        super().__init__()
        self._before_turns: list[int] = []

    def add(self, record: Record) -> None:
        if not isinstance(payload := record.get("payload"), dict):
            return
        name = payload.get("id") or record.get("timestamp")
        match payload:
            case {"type": "thread_rolled_back", "num_turns": int(turns)}:
                if turns > 0 and self._before_turns:
                    self._tip = self._before_turns[-turns:][0]
                    del self._before_turns[-turns:]
            case {"role": "user", "content": list(content)}:
                before = self._tip
                self._append(record, name)
                kinds = [each.get("type") for each in content if isinstance(each, dict)]
                # Codex also writes its instructions as the user's, and those are no turn.
                if self._tip != before or "input_image" in kinds:
                    self._before_turns.append(before)
            case _:
                self._append(record, name)


class GeminiLog:
    """A record replaces the one with its ID. Others cut the list short, or set all of it."""

    def __init__(self) -> None:
        self._by_id: dict[str, list[Message]] = {}
        self._all_ids: set[str] = set()

    def add(self, record: Record) -> None:
        match record:
            case {"$rewindTo": str(first_removed)}:
                # As in Gemini CLI itself, an unknown ID leaves nothing.
                while self._by_id and self._by_id.popitem()[0] != first_removed:
                    pass
            case {"$set": {"messages": list(messages)}}:
                # Compression sets the list too. It summarises messages, and takes none back.
                if not any(map(json_formats.is_a_summary, messages[:3])):
                    self._by_id = {}
                self._put(messages)
            case {"$patch": {"removeIds": list(names)}}:
                for name in names:
                    self._by_id.pop(str(name), None)
            case {"messages": list(messages)}:
                self._put(messages)
            case {"type": _}:
                self._put([record])

    def _put(self, records: list[Any]) -> None:
        for record in records:
            if isinstance(record, dict):
                name = str(record.get("id") or "")
                said = [each._replace(id=name) for each in json_formats.messages(record)]
                self._by_id[name or f"without an ID {len(self._by_id)}"] = said
                self._all_ids.add(name)

    def standing(self) -> list[Message]:
        return [each for said in self._by_id.values() for each in said]

    def taken_back(self) -> set[str]:
        return self._all_ids - self._by_id.keys() - {""}


def create_for(record: Record) -> EditLog | None:
    """Returns an empty log for the runtime that wrote this record, or None if it is no edit log."""
    if "parentUuid" in record:
        return ClaudeCodeLog()
    if record.get("type") in ("session_meta", "response_item"):
        return CodexLog()
    is_a_message = "id" in record and "content" in record and record.get("type") == "user"
    if is_a_message or "projectHash" in record or "$set" in record:
        return GeminiLog()
    return None
