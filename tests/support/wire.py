"""A bare HTTP/1.1 client. A load generator shares the cores, so it has to cost next to nothing."""

import asyncio
import json
import re

_LENGTH = re.compile(rb"(?i)content-length: (\d+)")


class Wire:
    def __init__(self, port, token, actor=None):
        self._port, self._writer = port, None
        self._headers = f"Host: localhost\r\nAuthorization: Bearer {token}\r\n"
        self._headers += f"Decide-Actor: {actor}\r\n" if actor else ""

    async def send(self, method, path, body=None, key=None):
        if self._writer is None:
            self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        data = b"" if body is None else json.dumps(body).encode()
        more = f"Idempotency-Key: {key}\r\n" if key else ""
        head = (
            f"{method} {path} HTTP/1.1\r\n{self._headers}{more}Content-Length: {len(data)}\r\n\r\n"
        )
        self._writer.write(head.encode() + data)

    async def receive_head(self):
        return await self._reader.readuntil(b"\r\n\r\n")

    async def server_sent_events(self):
        async for line in self._reader:
            if line.startswith(b"data:"):
                yield json.loads(line[5:])

    async def receive(self):
        head = await self.receive_head()
        body = await self._reader.readexactly(int(_LENGTH.search(head)[1]))
        return int(head[9:12]), json.loads(body)

    async def call(self, *request, **options):
        await self.send(*request, **options)
        return await self.receive()

    def close(self):
        if self._writer:
            self._writer.close()
        self._writer = None
