"""A lease is a key that expires, by which one of several workers does a job alone."""

import secrets

from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit


class Lease:
    def __init__(self, client: Redis, key: str, seconds: float) -> None:
        self._client, self._key, self._seconds = client, key, seconds
        self._holder = secrets.token_hex(8)  # As long as a version, so that a commit can check it.

    async def hold(self) -> bool:
        """Takes the lease if it is free, and renews it if it is this holder's."""
        if await commits.renew(self._client, self._key, self._holder, self._seconds):
            return True
        lasts = int(self._seconds * 1000)
        return bool(await self._client.set(self._key, self._holder, nx=True, px=lasts))

    async def drop(self) -> None:
        release = Commit(expected=[(self._key, self._holder)])
        release.write("DEL", self._key)
        await commits.apply(self._client, [release])
