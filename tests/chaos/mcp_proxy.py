"""A real `decide proxy` in front of the logging MCP server, and the client's end of its pipes."""

import asyncio
import contextlib
import itertools
import json
import sys

from chaos import call_kinds, mcp_server

AGENT = "fleet/proxy"
HOLD = "0.3s"
"""Short, since people learn of a question from the reply that says to repeat the call."""
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "chaos", "version": "1"},
}


class McpProxy:
    def __init__(self, stack, ports):
        self._stack = stack
        self._ports = itertools.cycle(ports)
        self._log = stack.folder / "ran"
        self._log.touch()
        self._ids = itertools.count()
        self._replies = {}
        self._ready = asyncio.Event()
        self._token = None
        self._process = None
        self._reading = None
        self.crashed = False

    async def start(self, token):
        self._token = token
        url = f"http://127.0.0.1:{next(self._ports)}"
        env = self._stack.env | {"DECIDE_URL": url, "DECIDE_TOKEN": token, "DECIDE_ACTOR": AGENT}
        with (self._stack.folder / "log").open("a") as log:
            self._process = await asyncio.create_subprocess_exec(
                *(self._stack.program, "proxy", "--name", call_kinds.SERVER, "--hold", HOLD),
                *("--", sys.executable, mcp_server.__file__, self._log),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                env=env,
                cwd=self._stack.folder,
            )
        self._reading = asyncio.create_task(self._read())
        assert await self._request("initialize", _HELLO), "The proxy did not start."
        self._send(method="notifications/initialized")
        self._ready.set()

    async def restart(self):
        await self.kill()
        await self.start(self._token)

    async def kill(self):
        if self._process is None:
            return
        self.crashed |= self.has_ended_by_itself()
        self._ready.clear()
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()
        await self._reading
        self._process.stdin.close()
        await self._process.wait()

    def has_ended_by_itself(self):
        return self._ready.is_set() and self._reading.done()

    async def call(self, tool, args):
        """The call's result, or None if the proxy ended first. It may then have run."""
        while not self._ready.is_set():
            await self._ready.wait()
        return await self._request("tools/call", {"name": tool, "arguments": args})

    def ran(self):
        """The server's own log: the `name` and `arguments` of each call that reached it."""
        return [json.loads(line) for line in self._log.read_text().splitlines()]

    def _send(self, **message):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def _request(self, method, params):
        if self._reading.done():
            return None
        number = next(self._ids)
        self._replies[number] = asyncio.get_running_loop().create_future()
        self._send(id=number, method=method, params=params)
        try:
            reply = await self._replies[number]
        finally:
            del self._replies[number]
        return reply and reply["result"]

    async def _read(self):
        async for line in self._process.stdout:
            reply = json.loads(line)
            self._answer(self._replies.get(reply["id"]), reply)
        for waiting in self._replies.values():
            self._answer(waiting, None)

    @staticmethod
    def _answer(waiting, reply):
        if waiting and not waiting.done():
            waiting.set_result(reply)
