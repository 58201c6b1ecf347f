"""Makes a task that is sending a Redis command stop when it is cancelled.

redis-py sends each command through `asyncio.wait_for`. In Python 3.11, that drops a cancellation
which arrives as the send completes (CPython issue 86296). A timeout around the command then never
fires, and a worker runs on after SIGTERM.
"""

import asyncio
import sys
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


def patch_wait_for() -> None:
    """On Python 3.11, replaces `asyncio.wait_for` in the whole process. 3.12 has the fix."""
    if sys.version_info < (3, 12):
        asyncio.wait_for = _wait_for  # type: ignore[assignment]


async def _wait_for(awaitable: Awaitable[T], timeout: float | None) -> T:
    async with asyncio.timeout(timeout):
        return await awaitable
