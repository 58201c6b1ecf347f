"""Relays a stdio client's messages to an MCP server at a URL, over Streamable HTTP."""

import asyncio
import contextlib
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any

from aiohttp import ClientResponse

from decide.agents.proxy import endpoint, messages, sse
from decide.agents.proxy.endpoint import FAILURES, SESSION, Endpoint
from decide.agents.proxy.messages import Message, id_key
from decide.agents.proxy.stdio import TIME_TO_END, Deliver
from decide.agents.proxy.tools import Tools


@dataclass
class _Stream:
    """How far a stream of the server's messages has got, so that it can be resumed."""

    request: Message | None = None
    is_answered: bool = False
    last_event: str = ""
    retry_after: float = 1.0


class HttpUpstream:
    def __init__(self, server: Endpoint, tools: Tools) -> None:
        self._endpoint = server
        self._tools = tools
        self._headers = {"Accept": "application/json, text/event-stream"}
        self._requests: dict[asyncio.Task[None], str] = {}
        """The requests that await their reply, each with its ID."""
        self._listening: asyncio.Task[None] | None = None
        self._session_is_over = asyncio.Event()

    async def start(self, deliver: Deliver) -> None:
        self._deliver = deliver

    async def send(self, message: Message) -> None:
        if message.is_request:
            self._begin(self._request(message), id_key(message.fields["id"]))
            return
        is_cancellation = message.method == "notifications/cancelled"
        cancelled_id = id_key(message.params.get("requestId")) if is_cancellation else None
        # From protocol 2026-07-28 on, a request is cancelled by closing its stream. Only the
        # older protocols begin with `initialize`, which sets this header.
        if not is_cancellation or "MCP-Protocol-Version" in self._headers:
            with contextlib.suppress(*FAILURES):
                await self._post(message, _Stream())
        for task in [task for task, each in self._requests.items() if each == cancelled_id]:
            task.cancel()
        if message.method == "notifications/initialized":
            self._listening = asyncio.create_task(self._listen(_Stream()))

    def _begin(self, work: Coroutine[Any, Any, None], request_id: str) -> None:
        task = asyncio.create_task(work)
        self._requests[task] = request_id
        task.add_done_callback(self._requests.pop)

    async def _request(self, request: Message) -> None:
        """Delivers a reply whatever happens, so that the client does not wait in vain."""
        stream = _Stream(request)
        request_id = request.fields["id"]
        status = None
        try:
            status = await self._post(request, stream)
            why = f"The MCP server answered HTTP {status}, with no reply."
            failure = messages.lost_reply(request_id, why)
            if 300 <= status < 500:  # It was turned away, so it has not run.
                failure = messages.error_reply(request_id, messages.INTERNAL_ERROR, why)
        except FAILURES as error:
            failure = endpoint.failure_reply(request_id, error)
        if stream.last_event and not stream.is_answered:
            await asyncio.sleep(stream.retry_after)
            await self._listen(stream)
        if not stream.is_answered:
            await self._deliver(failure)
        if status == 404 and SESSION in self._headers:
            self._session_is_over.set()

    async def _post(self, message: Message, stream: _Stream) -> int:
        headers = endpoint.with_routing_headers(self._headers, message, self._tools)
        headers["Content-Type"] = "application/json"
        async with self._endpoint.request("POST", headers, message.raw) as response:
            if SESSION in response.headers:
                self._headers[SESSION] = response.headers[SESSION]
            await self._read(response, stream)
            return response.status

    async def _listen(self, stream: _Stream) -> None:
        """Reads what the server sends unasked, or the rest of a request's broken stream."""
        with contextlib.suppress(*FAILURES):
            while True:
                resume = {"Last-Event-ID": stream.last_event} if stream.last_event else {}
                async with self._endpoint.request("GET", self._headers | resume) as response:
                    if not sse.is_stream(response):
                        return
                    with contextlib.suppress(*FAILURES):
                        await self._read(response, stream)
                if stream.is_answered:
                    return
                await asyncio.sleep(stream.retry_after)

    async def _read(self, response: ClientResponse, stream: _Stream) -> None:
        if not sse.is_stream(response):
            body = await response.read()
            if response.ok:
                await self._pass_on(body if response.content_type.endswith("json") else b"", stream)
            elif stream.request and "jsonrpc" in (refusal := messages.reply_in(body) or {}):
                # Over HTTP an error need not name its request, but over stdio it has to.
                named = refusal | {"id": stream.request.fields["id"]}
                await self._pass_on(messages.encoded(named), stream)
            return
        async for event in sse.events(response):
            stream.last_event = sse.field(event, b"id").decode("latin-1") or stream.last_event
            if (retry := sse.field(event, b"retry")).isdigit():
                stream.retry_after = int(retry) / 1000
            await self._pass_on(sse.field(event, b"data"), stream)
            if stream.is_answered and response.method == "GET":
                return

    def _as_reply(self, raw: bytes, stream: _Stream) -> messages.Json:
        """The message, if it is the reply to the stream's request. Otherwise it is empty."""
        reply = messages.reply_in(raw) if stream.request else None
        if not (reply and stream.request):
            return {}
        return reply if id_key(reply.get("id")) == id_key(stream.request.fields["id"]) else {}

    async def _pass_on(self, raw: bytes, stream: _Stream) -> None:
        if not raw.strip():
            return
        if reply := self._as_reply(raw, stream):
            stream.is_answered = True
            if stream.request and stream.request.method == "initialize" and "result" in reply:
                self._headers["MCP-Protocol-Version"] = reply["result"]["protocolVersion"]
        await self._deliver(raw)

    async def ended(self) -> int:
        """Waits until the server drops the session. The client then has to start a new proxy."""
        await self._session_is_over.wait()
        return 1

    async def close(self) -> None:
        if self._requests:
            await asyncio.wait(self._requests, timeout=TIME_TO_END)
        for task in filter(None, [self._listening, *self._requests]):
            task.cancel()
        if SESSION in self._headers:
            with contextlib.suppress(*FAILURES):
                async with (
                    asyncio.timeout(TIME_TO_END),
                    self._endpoint.request("DELETE", self._headers),
                ):
                    pass
