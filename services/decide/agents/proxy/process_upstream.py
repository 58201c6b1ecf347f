"""An MCP server that the proxy starts as a process, and talks to over its stdin and stdout."""

import asyncio
import contextlib
import os
from collections.abc import Sequence

from decide.agents.proxy.messages import LONGEST_MESSAGE, Message
from decide.agents.proxy.stdio import TIME_TO_END, Deliver, as_line
from decide.domain.errors import BadInput


class ProcessUpstream:
    def __init__(self, command: Sequence[str]) -> None:
        self._command = command

    async def start(self, deliver: Deliver) -> None:
        # With the agent's token, the server could ask and use approvals in the agent's name.
        env = {name: value for name, value in os.environ.items() if name != "DECIDE_TOKEN"}
        pipe = asyncio.subprocess.PIPE
        try:
            self._process = await asyncio.create_subprocess_exec(
                *self._command, stdin=pipe, stdout=pipe, env=env, limit=LONGEST_MESSAGE
            )
        except OSError as error:
            raise BadInput(f"Cannot start {self._command[0]}: {error.strerror}.") from None
        self._reading = asyncio.create_task(self._read(deliver))

    async def _read(self, deliver: Deliver) -> None:
        assert self._process.stdout
        while line := await self._process.stdout.readline():
            await deliver(line)

    async def send(self, message: Message) -> None:
        assert self._process.stdin
        with contextlib.suppress(ConnectionError):  # It has ended, and the proxy ends next.
            self._process.stdin.write(as_line(message.raw))
            await self._process.stdin.drain()

    async def ended(self) -> int:
        await asyncio.shield(self._reading)
        return await self._process.wait()

    async def close(self) -> None:
        assert self._process.stdin
        for step in (self._process.stdin.close, self._process.terminate, self._process.kill):
            with contextlib.suppress(ProcessLookupError, TimeoutError):
                step()
                await asyncio.wait_for(self.ended(), TIME_TO_END)
                return
