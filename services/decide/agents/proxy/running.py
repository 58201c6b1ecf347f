"""Puts the proxy's parts together for the transports that were asked for, and runs it."""

import asyncio
import contextlib
import signal
from collections.abc import Sequence
from dataclasses import dataclass

from decide.agents.proxy.gate import Gate
from decide.agents.proxy.process_upstream import ProcessUpstream
from decide.agents.proxy.relay import Relay
from decide.agents.proxy.stdio import StdioProxy
from decide.agents.proxy.tools import Tools
from decide.client import AsyncClient
from decide.client.identity import Identity


@dataclass(frozen=True)
class Options:
    name: str
    hold: float
    command: Sequence[str]
    url: str | None
    headers: dict[str, str]
    listen: tuple[str, int] | None
    origins: Sequence[str]


def run(options: Options) -> int:
    """Runs until the client or the server ends, or a signal comes. Returns the exit code."""
    try:
        return asyncio.run(_serve(options))
    except asyncio.CancelledError:
        return 0


async def _serve(options: Options) -> int:
    main = asyncio.current_task()
    assert main
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, main.cancel)
    async with contextlib.AsyncExitStack() as stack:
        client = AsyncClient(identity=Identity(runtime="mcp", always_agent=True))
        gate = Gate(await stack.enter_async_context(client), options.hold)
        stack.push_async_callback(gate.close)
        relay = Relay(gate, Tools(options.name))
        if options.url is None:
            return await StdioProxy(relay, ProcessUpstream(options.command)).run()

        # These take most of a second to import.
        from decide.agents.proxy.endpoint import Endpoint
        from decide.agents.proxy.http_upstream import HttpUpstream
        from decide.agents.proxy.listener import Listener

        server = Endpoint(options.url, options.headers)
        stack.push_async_callback(server.close)
        if options.listen is None:
            return await StdioProxy(relay, HttpUpstream(server, relay.tools)).run()
        host, port = options.listen
        return await Listener(relay, server, host, options.origins).run(port)
