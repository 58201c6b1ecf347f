"""A lease is a key that expires, by which one of several workers does a job alone."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator

from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import OUTAGES

_POLL_EVERY = 0.02


class Lease:
    def __init__(self, client: Redis, key: str, seconds: float) -> None:
        self._client = client
        self._key = key
        self._seconds = seconds
        self._holder = secrets.token_hex(8)  # As long as a version, so that a commit can check it.

    @property
    def expected(self) -> tuple[str, str]:
        """What a commit expects, if it may be applied only while the lease is held."""
        return self._key, self._holder

    async def is_held(self) -> bool:
        """Renews the lease, if it is this holder's."""
        return await commits.renew(self._client, self._key, self._holder, self._seconds)

    async def hold(self) -> bool:
        """Takes the lease if it is free, and renews it if it is this holder's."""
        holder = await self._client.get(self._key)
        if holder is not None:
            return holder == self._holder and await self.is_held()
        taking = Commit(expected=[(self._key, "")]).even_when_full()
        taking.write("SET", self._key, self._holder, "PX", str(int(self._seconds * 1000)))
        return await commits.apply(self._client, [taking]) == ["done"]

    @contextlib.asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        """Waits for the lease, and keeps renewing it. It can still be lost, so commits check it."""

        async def renew() -> None:
            while True:
                await asyncio.sleep(self._seconds / 4)
                with contextlib.suppress(*OUTAGES):
                    await self.is_held()

        while not await self.hold():  # noqa: ASYNC110
            await asyncio.sleep(_POLL_EVERY)
        renewing = asyncio.ensure_future(renew())
        try:
            yield
        finally:
            renewing.cancel()
            with contextlib.suppress(*OUTAGES):
                await self.drop()

    async def drop(self) -> None:
        release = Commit(expected=[self.expected])
        release.write("DEL", self._key)
        await commits.apply(self._client, [release])
