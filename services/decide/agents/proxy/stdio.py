"""Serves a client over stdin and stdout, with one message on each line."""

import asyncio
import contextlib
import sys
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from decide.agents.proxy import messages
from decide.agents.proxy.gate import NotRun
from decide.agents.proxy.messages import LONGEST_MESSAGE, Json, Message, Refused, id_key
from decide.agents.proxy.relay import Relay
from decide.domain.errors import BadInput

TIME_TO_END = 1.5
"""Seconds for each step of closing an `Upstream`. Clients give the proxy itself only a few."""

Deliver = Callable[[bytes], Awaitable[None]]


class Upstream(Protocol):
    """The MCP server behind the proxy."""

    async def start(self, deliver: Deliver) -> None:
        """From now on, each of its messages goes to `deliver`."""

    async def send(self, message: Message) -> None: ...

    async def ended(self) -> int:
        """Waits until it has ended by itself, and returns its exit code."""

    async def close(self) -> None:
        """Tells it that the client has gone, and gives it a moment for its last replies."""


def as_line(raw: bytes) -> bytes:
    """JSON on one line. Some readers end a line at CR too, and would see two messages in one."""
    return raw.strip().replace(b"\r", b" ").replace(b"\n", b" ") + b"\n"


async def _open_stdio() -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    loop = asyncio.get_running_loop()
    reader = asyncio.StreamReader(LONGEST_MESSAGE)
    try:
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
        pipe, protocol = await loop.connect_write_pipe(
            lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), sys.stdout
        )
    except (ValueError, OSError):
        raise BadInput(
            "An MCP client starts the proxy, with pipes as its stdin and stdout."
        ) from None
    return reader, asyncio.StreamWriter(pipe, protocol, None, loop)


class StdioProxy:
    def __init__(self, relay: Relay, server: Upstream) -> None:
        self._relay = relay
        self._server = server
        self._own_requests: dict[str, asyncio.Future[Json]] = {}
        self._calls: set[asyncio.Task[Any]] = set()

    async def run(self) -> int:
        """Relays until the client or the server ends, and returns the exit code."""
        reader, self._writer = await _open_stdio()
        await self._server.start(self._from_server)
        reading = asyncio.create_task(self._read(reader))
        ended = asyncio.create_task(self._server.ended())
        try:
            await asyncio.wait([reading, ended], return_when=asyncio.FIRST_COMPLETED)
            return ended.result() if ended.done() else reading.result()
        finally:
            reading.cancel()
            self._relay.withdraw("")
            await self._server.close()
            ended.cancel()
            self._writer.transport.set_write_buffer_limits(0)  # So that a drain writes everything.
            with contextlib.suppress(ConnectionError):
                await self._writer.drain()

    async def _read(self, reader: asyncio.StreamReader) -> int:
        while line := await reader.readline():
            try:
                if line.strip():
                    await self._from_client(messages.read(line))
            except Refused as refused:
                await self._to_client(refused.reply)
        return 0

    async def _from_client(self, message: Message) -> None:
        if message.method == messages.TOOLS_CALL:
            task = asyncio.create_task(self._call(message))
            self._relay.hold(task, message)
            self._calls.add(task)
            task.add_done_callback(self._calls.discard)
        elif self._relay.passes(message):
            await self._server.send(message)

    async def _call(self, call: Message) -> None:
        try:
            await self._server.send(await self._relay.approved(call, self._ask_server))
        except NotRun as why:
            await self._to_client(messages.not_run_reply(call, str(why)))

    async def _ask_server(self, request: Message) -> Json:
        reply = asyncio.get_running_loop().create_future()
        self._own_requests[id_key(request.fields["id"])] = reply
        await self._server.send(request)
        return dict(await asyncio.shield(reply))

    async def _from_server(self, raw: bytes) -> None:
        reply = messages.reply_in(raw) if self._own_requests else None
        if reply and (own := self._own_requests.pop(id_key(reply.get("id")), None)):
            own.set_result(reply)
        else:
            await self._to_client(self._relay.from_server(raw))

    async def _to_client(self, raw: bytes) -> None:
        with contextlib.suppress(ConnectionError):  # The client has gone, and stdin ends next.
            self._writer.write(as_line(raw))
            await self._writer.drain()
