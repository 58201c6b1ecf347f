"""A TCP proxy on loopback that delays, stalls or cuts what passes through it."""

import asyncio
import contextlib
import threading
import time
from urllib.parse import urlsplit


class Proxy:
    def __init__(self, target):
        self._port = urlsplit(target).port
        self.round_trip = 0.0
        """Seconds that are added to a request and its reply, half each way."""
        self.stalled = False
        """While this is set nothing passes, and no connection is closed."""
        self.down = False
        """While this is set every connection is cut."""
        self.requests = []
        self._ready = threading.Event()

    def __enter__(self):
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()))
        self._thread.start()
        self._ready.wait()
        return self

    def __exit__(self, *_):
        self.down = True
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    async def _serve(self):
        self._loop, self._stop, self._open = asyncio.get_running_loop(), asyncio.Event(), set()
        async with await asyncio.start_server(self._connected, "127.0.0.1", 0) as server:
            self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            self._ready.set()
            await self._stop.wait()
            server.close()
            await asyncio.sleep(0.05)
            await asyncio.gather(*self._open)

    async def _connected(self, from_browser, to_browser):
        self._open.add(asyncio.current_task())
        with contextlib.suppress(OSError), contextlib.closing(to_browser):
            from_service, to_service = await asyncio.open_connection("127.0.0.1", self._port)
            with contextlib.closing(to_service):
                ways = (
                    self._carry(from_browser, to_service),
                    self._carry(from_service, to_browser),
                )
                tasks = [asyncio.create_task(each) for each in ways]
                while not self.down and not any(each.done() for each in tasks):
                    await asyncio.wait(tasks, timeout=0.05, return_when=asyncio.FIRST_COMPLETED)
                for each in tasks:
                    each.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def _carry(self, reader, writer):
        waiting = asyncio.Queue()

        async def read():
            with contextlib.suppress(OSError):
                while data := await reader.read(65536):
                    if data.startswith((b"GET /", b"POST /")):
                        self.requests.append(data.partition(b" HTTP")[0].decode())
                    waiting.put_nowait((time.monotonic() + self.round_trip / 2, data))
            waiting.put_nowait((0, b""))

        reading = asyncio.create_task(read())
        try:
            while (chunk := await waiting.get())[1]:
                await asyncio.sleep(chunk[0] - time.monotonic())
                while self.stalled or self.down:  # noqa: ASYNC110 (another thread sets these)
                    await asyncio.sleep(0.02)
                writer.write(chunk[1])
        finally:
            reading.cancel()
