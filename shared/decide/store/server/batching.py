"""A Redis client whose concurrent callers share round trips, and so share fsyncs."""

import asyncio
from typing import Any

import hiredis
import redis.asyncio

_BATCHED = frozenset(("GET", "MGET", "HGET", "XADD"))
"""The hot commands. Their replies need none of redis-py's conversions."""

_Waiting = list[tuple[tuple[Any, ...], "asyncio.Future[Any]"]]


class BatchingRedis(redis.asyncio.Redis):
    """Gathers commands while a batch is on its way. A lone caller's command goes out at once."""

    _waiting: _Waiting | None = None
    _sender: "asyncio.Task[None] | None" = None

    async def execute_command(self, *args: Any, **options: Any) -> Any:
        if args[0] not in _BATCHED:
            return await super().execute_command(*args, **options)  # type: ignore[no-untyped-call]
        future = asyncio.get_running_loop().create_future()
        if self._waiting is None:
            self._waiting = []
            self._sender = asyncio.ensure_future(self._send_all())
        self._waiting.append((args, future))
        return await future

    async def _send_all(self) -> None:
        while batch := self._waiting:
            self._waiting = []
            try:
                try:
                    replies = await self._exchange(batch)
                except redis.ConnectionError:
                    replies = await self._exchange(batch)  # As the pool's own single retry.
            except Exception as error:
                replies = [error] * len(batch)
            for (_, future), reply in zip(batch, replies, strict=True):
                if future.done():
                    continue
                if isinstance(reply, Exception):
                    future.set_exception(reply)
                else:
                    future.set_result(reply)
        self._waiting = None

    async def _exchange(self, batch: _Waiting) -> list[Any]:
        pool: Any = self.connection_pool
        connection = await pool.get_connection()
        try:
            await connection.send_packed_command([_packed(args) for args, _ in batch], False)
            return [await _reply(connection) for _ in batch]
        except BaseException:
            await connection.disconnect()
            raise
        finally:
            await pool.release(connection)


def _packed(args: tuple[Any, ...]) -> bytes:
    encoded: Any = [
        arg.encode(errors="surrogateescape") if isinstance(arg, str) else arg for arg in args
    ]
    return bytes(hiredis.pack_command(tuple(encoded)))


async def _reply(connection: Any) -> Any:
    try:
        return await connection.read_response()
    except redis.ResponseError as error:
        return error
