"""What the server says of its tools: each one's schema, description and hints."""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from decide.agents.proxy import messages
from decide.agents.proxy.messages import Json, Message
from decide.client.approvals import ToolCall
from decide.domain import limits
from decide.domain.text import well_formed

AskServer = Callable[[Message], Awaitable[Json | None]]
"""Sends a request of the proxy's own, and returns the reply, which the client never sees."""

_LIST_TIMEOUT = 5.0


def _object_in(fields: Json | None, key: str) -> Json:
    value = (fields or {}).get(key)
    return value if isinstance(value, dict) else {}


class Tools:
    def __init__(self, server_name: str) -> None:
        self._server_name = server_name
        self._listed: dict[str, Json] = {}

    def learn(self, reply: Json | None) -> Any:
        """Remembers the tools in a reply to `tools/list`, and returns its cursor, if any."""
        result = _object_in(reply, "result")
        tools = result.get("tools")
        for tool in tools if isinstance(tools, list) else ():
            if isinstance(tool, dict) and isinstance(tool.get("name"), str):
                self._listed[tool["name"]] = tool
        return result.get("nextCursor")

    async def look_up(self, call: Message, ask_server: AskServer) -> None:
        """Lists the server's tools, if the client calls one that it has not listed."""
        meta = _object_in(call.params, "_meta")
        params: Json = {"_meta": {k: v for k, v in meta.items() if k != "progressToken"}}
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LIST_TIMEOUT):
                while call.params["name"] not in self._listed:
                    request_id = f"decide-{secrets.token_hex(8)}"
                    request = {"jsonrpc": "2.0", "id": request_id, "method": "tools/list"}
                    reply = await ask_server(messages.built(request | {"params": params}))
                    if not (cursor := self.learn(reply)):
                        return
                    params["cursor"] = cursor

    def schema_of(self, name: Any) -> Json:
        return _object_in(self._listed.get(name), "inputSchema")

    def to_approve(self, call: Message) -> ToolCall:
        name = call.params["name"]
        tool = self._listed.get(name, {})
        return ToolCall(
            f"mcp__{self._server_name}__{name}",
            call.arguments,
            self.schema_of(name) or None,
            description=well_formed(str(tool.get("description") or ""))[: limits.QUESTION_CHARS],
            read_only=_object_in(tool, "annotations").get("readOnlyHint") is True,
        )
