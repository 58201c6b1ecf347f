"""Serves clients over Streamable HTTP, in front of a server that speaks the same."""

import asyncio
import contextlib
import secrets
from collections.abc import Collection, Mapping
from functools import partial
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web
from multidict import CIMultiDict

from decide.agents.proxy import endpoint, messages, sse
from decide.agents.proxy.endpoint import FAILURES, SESSION, Endpoint
from decide.agents.proxy.gate import WITHDRAW, NotRun
from decide.agents.proxy.messages import LONGEST_MESSAGE, Json, Message, Refused
from decide.agents.proxy.relay import Relay
from decide.cli.common import note
from decide.domain.errors import BadInput

_FOR_ONE_HOP = frozenset(
    {"host", "connection", "keep-alive", "transfer-encoding", "te", "upgrade", "expect"}
    | {"content-length", "content-encoding", "accept-encoding", "proxy-authorization"}
)


def _passed_on(headers: Mapping[str, str]) -> CIMultiDict[str]:
    return CIMultiDict((k, v) for k, v in headers.items() if k.lower() not in _FOR_ONE_HOP)


def _is_loopback(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def _host_in(url: str) -> str | None:
    with contextlib.suppress(ValueError):
        return urlsplit(url).hostname
    return None


def _json_response(body: bytes, status: int = 200) -> web.Response:
    return web.Response(body=body, status=status, content_type="application/json")


def _refusal(status: int, why: str) -> web.Response:
    return _json_response(messages.error_reply(None, messages.INVALID_REQUEST, why), status)


class Listener:
    def __init__(self, relay: Relay, server: Endpoint, host: str, origins: Collection[str]) -> None:
        self._relay = relay
        self._endpoint = server
        self._host = host
        self._is_local = _is_loopback(host)
        self._origins = origins
        self._paths = ("/mcp", "/mcp/", "/", urlsplit(server.url).path)

    async def run(self, port: int) -> int:
        """Serves until it is cancelled."""
        app = web.Application(client_max_size=LONGEST_MESSAGE)
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(
            app, handler_cancellation=True, shutdown_timeout=0.5, access_log=None
        )
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, self._host, port).start()
            except OSError as error:
                raise BadInput(f"Cannot listen on {self._host}:{port}: {error.strerror}.") from None
            note(f"Listening on http://{self._host}:{runner.addresses[0][1]}/mcp")
            return await asyncio.Future()
        finally:
            await runner.cleanup()

    def _turned_away(self, request: web.Request) -> web.Response | None:
        """Keeps web pages out, also one whose own name has been pointed at this machine."""
        origin = request.headers.get("Origin")
        if not (origin is None or origin in self._origins or _is_loopback(_host_in(origin))):
            return _refusal(403, "This Origin is not allowed. See --allow-origin.")
        if self._is_local and not _is_loopback(_host_in(f"//{request.host}")):
            return _refusal(403, "The Host has to be localhost.")
        if request.path not in self._paths:
            return _refusal(404, "The endpoint is /mcp.")
        if (request.charset or "utf-8").lower() not in ("utf-8", "utf8"):
            return _refusal(415, "Send JSON in UTF-8.")
        return None

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        if (refusal := self._turned_away(request)) is not None:
            return refusal
        # Without sessions, clients are told apart by their credentials, as far as that goes.
        session = request.headers.get(SESSION) or request.headers.get("Authorization", "")
        stream = request.headers.get(SESSION) or secrets.token_hex(8)
        headers = _passed_on(request.headers)
        if request.method != "POST":
            if request.method == "DELETE" and stream == session:
                self._relay.withdraw(session)
                self._relay.forget(session)
            return await self._forward(request, headers, None, stream)
        try:
            return await self._post(request, headers, session, stream)
        except Refused as refused:
            return _json_response(refused.reply, 400)
        finally:
            if stream != session:
                self._relay.forget(stream)

    async def _post(
        self, request: web.Request, headers: CIMultiDict[str], session: str, stream: str
    ) -> web.StreamResponse:
        message = messages.read(await request.read())
        if message.method != messages.TOOLS_CALL:
            if not self._relay.passes(message, session, stream):
                return web.Response(status=202)
            return await self._forward(request, headers, message, stream)
        caller = headers.get("Authorization", "")
        ask_server = partial(self._ask_server, headers)
        holding = asyncio.create_task(self._relay.approved(message, ask_server, stream, caller))
        self._relay.hold(holding, message, session)
        try:
            approved = await holding
        except NotRun as why:
            return _json_response(messages.not_run_reply(message, str(why)))
        except asyncio.CancelledError as error:
            if WITHDRAW not in error.args:
                raise
            return _json_response(messages.not_run_reply(message, "It was cancelled, and not run."))
        if approved is not message:
            headers = endpoint.with_routing_headers(headers, approved, self._relay.tools)
        return await self._forward(request, headers, approved, stream)

    async def _ask_server(self, headers: Mapping[str, str], request: Message) -> Json | None:
        headers = endpoint.with_routing_headers(headers, request, self._relay.tools)
        with contextlib.suppress(*FAILURES):
            async with self._endpoint.request("POST", headers, request.raw) as response:
                if not sse.is_stream(response):
                    return messages.reply_in(await response.read())
                async for event in sse.events(response):
                    if reply := messages.reply_in(sse.field(event, b"data")):
                        return reply
        return None

    async def _forward(
        self, request: web.Request, headers: Mapping[str, str], message: Message | None, stream: str
    ) -> web.StreamResponse:
        response = None
        try:
            async with self._endpoint.request(
                request.method, headers, message and message.raw
            ) as upstream:
                head = _passed_on(upstream.headers)
                if not sse.is_stream(upstream):
                    body = self._relay.from_server(await upstream.read(), stream)
                    return web.Response(status=upstream.status, headers=head, body=body)
                response = web.StreamResponse(status=upstream.status, headers=head)
                await response.prepare(request)
                async for event in sse.events(upstream):
                    data = sse.field(event, b"data")
                    relayed = self._relay.from_server(data, stream)
                    await response.write(
                        event if relayed is data else sse.with_data(event, relayed)
                    )
        except FAILURES as error:
            if response is None:
                request_id = message.fields.get("id") if message else None
                reply = self._relay.from_server(endpoint.failure_reply(request_id, error), stream)
                return _json_response(reply, 502)
        assert response is not None
        return response
