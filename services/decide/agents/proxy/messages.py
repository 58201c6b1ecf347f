"""Reads a client's JSON-RPC messages, and writes the replies that the proxy gives itself.

A server must never see a tool call where the proxy saw none, or saw other arguments. So a message
that two JSON parsers could read differently is refused.
"""

import json
from typing import Any, NamedTuple

from decide.domain import json_values
from decide.domain.errors import BadValue

Json = dict[str, Any]

LONGEST_MESSAGE = 1 << 30
"""In bytes."""
TOOLS_CALL = "tools/call"
VERSION_IN_META = "io.modelcontextprotocol/protocolVersion"
"""From protocol 2026-07-28 on, each request names its version under this key of `_meta`."""
PARSE_ERROR = -32700
INVALID_REQUEST = -32600
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603

_MAY_HAVE_RUN = "The request may have been carried out, so check before you repeat it."
_KEYS_THAT_DECIDE = ("method", "params", "name", "arguments")


class Message(NamedTuple):
    raw: bytes
    fields: Json
    """Empty for a batch."""

    @property
    def method(self) -> Any:
        return self.fields.get("method")

    @property
    def params(self) -> Json:
        params = self.fields.get("params")
        return params if isinstance(params, dict) else {}

    @property
    def is_request(self) -> bool:
        return "method" in self.fields and "id" in self.fields

    @property
    def version(self) -> str | None:
        """The protocol version that it names. None in the era of `initialize`."""
        meta = self.params.get("_meta")
        version = meta.get(VERSION_IN_META) if isinstance(meta, dict) else None
        return version if isinstance(version, str) else None

    @property
    def arguments(self) -> Json:
        return self.params.get("arguments") or {}


class Refused(Exception):
    """The message is not passed on. `reply` tells its sender why."""

    def __init__(self, request_id: object, code: int, why: str) -> None:
        self.reply = error_reply(request_id, code, why)


def built(fields: Json) -> Message:
    return Message(encoded(fields), fields)


def encoded(fields: Json) -> bytes:
    return json.dumps(fields).encode()


def id_key(request_id: object) -> str:
    """A request's ID in a form that can be looked up. To JavaScript, 1.0 is 1."""
    if isinstance(request_id, float) and request_id.is_integer():
        request_id = int(request_id)
    return json.dumps(request_id)


def read(raw: bytes) -> Message:
    """Parses what a client sent, and raises `Refused` if it could hide a tool call."""
    tool_calls = []

    def note_tool_calls(pairs: list[tuple[str, Any]]) -> Json:
        fields = dict(pairs)
        if any(value == TOOLS_CALL and key.casefold() == "method" for key, value in pairs):
            tool_calls.append(fields)
        return fields

    try:
        text = raw.decode()
        parsed = json.loads(text, object_pairs_hook=note_tool_calls)
    except (ValueError, RecursionError):
        raise Refused(None, PARSE_ERROR, "Parse error: it is not JSON in UTF-8.") from None
    if isinstance(parsed, list) and any(each in tool_calls for each in parsed):
        raise Refused(None, INVALID_REQUEST, "Send each tools/call by itself, and not in a batch.")
    message = Message(raw, parsed if isinstance(parsed, dict) else {})
    if tool_calls and tool_calls[-1] is parsed:
        _must_be_a_plain_call(message, text)
    elif not isinstance(message.method, str | None):
        # JavaScript takes ["tools/call"] for its text.
        raise Refused(message.fields.get("id"), INVALID_REQUEST, "A method is named by text.")
    return message


def _must_be_a_plain_call(message: Message, text: str) -> None:
    request_id = message.fields.get("id")
    try:
        json_values.parse(text, "The call")
    except BadValue as error:
        raise Refused(request_id, INVALID_PARAMS, str(error)) from None
    # Some parsers, such as Go's, ignore the case of keys.
    for key in (*message.fields, *message.params):
        if key.casefold() in _KEYS_THAT_DECIDE and key not in _KEYS_THAT_DECIDE:
            raise Refused(request_id, INVALID_REQUEST, f"Write the key {key!r} in lower case.")
    if request_id is None:
        raise Refused(None, INVALID_REQUEST, "A tools/call needs an id.")
    has_a_name = isinstance(message.params.get("name"), str)
    if not (has_a_name and isinstance(message.params.get("arguments"), dict | None)):
        why = "A tools/call needs the tool's name, and its arguments as an object."
        raise Refused(request_id, INVALID_PARAMS, why)


def reply_in(raw: bytes) -> Json | None:
    """Parses what a server sent, if it is the reply to a request."""
    try:
        fields = json.loads(raw)
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) and "method" not in fields else None


def error_reply(request_id: object, code: int, why: str) -> bytes:
    return encoded({"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": why}})


def lost_reply(request_id: object, why: str) -> bytes:
    """Stands in for a reply that never came, although the server may have had the request."""
    return error_reply(request_id, INTERNAL_ERROR, f"{why} {_MAY_HAVE_RUN}")


def is_lost(reply: Json) -> bool:
    error = reply.get("error")
    return isinstance(error, dict) and str(error.get("message")).endswith(_MAY_HAVE_RUN)


def not_run_reply(call: Message, why: str) -> bytes:
    """A failed result, which a client shows to its model."""
    if "task" in call.params:  # Its sender expects a task's ID, and no result.
        return error_reply(call.fields["id"], INTERNAL_ERROR, why)
    result: Json = {"content": [{"type": "text", "text": why}], "isError": True}
    if call.version:
        result["resultType"] = "complete"
    return encoded({"jsonrpc": "2.0", "id": call.fields["id"], "result": result})
