"""The Streamable HTTP endpoint of the server behind the proxy."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager

import aiohttp
from mcp.shared import inbound
from multidict import CIMultiDict

from decide.agents.proxy import messages
from decide.agents.proxy.messages import TOOLS_CALL, Message
from decide.agents.proxy.tools import Tools

SESSION = "Mcp-Session-Id"
FAILURES = (aiohttp.ClientError, TimeoutError)


class Endpoint:
    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        """`headers` are added to every request. They are usually the server's credentials."""
        self.url = url
        self._headers = headers
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),  # One client's cookies must not go with another's.
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=30),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type"),
        )

    def request(
        self, method: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        merged = CIMultiDict(headers)
        merged.update(self._headers)
        return self._http.request(
            method, self.url, headers=merged, data=body, allow_redirects=False
        )

    async def close(self) -> None:
        await self._http.close()


def failure_reply(request_id: object, error: Exception) -> bytes:
    """The reply to a request that failed. It leaves out the URL, which may hold a credential."""
    cause = type(error).__name__
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        why = f"The MCP server cannot be reached ({cause})."
        return messages.error_reply(request_id, messages.INTERNAL_ERROR, why)
    return messages.lost_reply(request_id, f"The connection to the MCP server broke ({cause}).")


def with_routing_headers(
    headers: Mapping[str, str], message: Message, tools: Tools
) -> CIMultiDict[str]:
    """Sets the headers that repeat parts of the message, as protocol 2026-07-28 demands."""
    if message.version is None:
        return CIMultiDict(headers)
    stale = (inbound.MCP_NAME_HEADER, inbound.MCP_PARAM_HEADER_PREFIX.lower())
    routed = CIMultiDict((k, v) for k, v in headers.items() if not k.lower().startswith(stale))
    routed[inbound.MCP_PROTOCOL_VERSION_HEADER] = inbound.encode_header_value(message.version)
    routed[inbound.MCP_METHOD_HEADER] = inbound.encode_header_value(message.method)
    name = message.params.get(inbound.NAME_BEARING_METHODS.get(message.method, ""))
    if isinstance(name, str):
        routed[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
    if message.method == TOOLS_CALL:
        in_headers = inbound.x_mcp_header_map(tools.schema_of(name))
        routed.update(inbound.mcp_param_headers(in_headers, message.arguments))
    return routed
