"""Runs a blocking call in a daemon thread of its own.

A thread pool, such as the one behind `asyncio.to_thread`, will not do for a call that may hang. A
few such calls fill the pool and hold up all others, and Python waits for them before it exits.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def start(call: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def target() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=target, daemon=True).start()
    return future


async def run(call: Callable[[], T]) -> T:
    return await asyncio.wrap_future(start(call))
