"""Caches the identity behind each token, until anyone's access changes or a second has passed."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from decide.domain.model.actors import Actor
from decide.settings.live import LiveSettings
from decide.store.access import credentials
from decide.store.access.credentials import Credential
from decide.store.access.roster import RosterCache
from decide.store.server.client import Redis

_CACHE_SECONDS = 1.0
"""The longest that a revoked token still works, if the pub/sub announcement was lost."""


class Callers:
    def __init__(self, client: Redis, settings: LiveSettings) -> None:
        self._client = client
        self.roster_cache = RosterCache(client, settings)
        self._waits: dict[asyncio.Future[None], Credential] = {}
        self.forget()

    def forget(self) -> None:
        self._identities: dict[tuple[str, ...], tuple[Credential, Actor]] = {}
        self._valid_ids: set[str] = set()
        self._cleared_at = time.monotonic()

    def _forget_if_old(self) -> None:
        if time.monotonic() - self._cleared_at > _CACHE_SECONDS:
            self.forget()

    async def listen(self) -> None:
        """Clears the cache at each change of access, and ends revoked callers' long polls."""
        async for _ in credentials.changes(self._client):
            self.forget()
            revoked = await credentials.revoked_among(self._client, self._waits.values())
            for wait, credential in self._waits.items():
                if credential.id in revoked and not wait.done():
                    wait.cancel()

    @contextmanager
    def ending_with(self, credential: Credential, wait: "asyncio.Future[None]") -> Iterator[None]:
        """Cancels the wait if the credential is revoked meanwhile."""
        self._waits[wait] = credential
        try:
            yield
        finally:
            del self._waits[wait]

    async def identify(self, token: str, address: str, fallback: str) -> tuple[Credential, Actor]:
        self._forget_if_old()
        # Local references: if `forget` runs during an await, the result goes into the old cache.
        known = self._identities
        valid = self._valid_ids
        key = (token, address, fallback)
        if key not in known:
            # This comes first, because it raises if the store is paused.
            settings = await self.roster_cache.current()
            credential = await credentials.look_up(self._client, token)
            actor = credentials.identify(settings.team, credential, address, fallback, "api")
            known[key] = credential, actor
            valid.add(credential.id)
        return known[key]

    async def must_still_be_valid(self, credential: Credential) -> None:
        self._forget_if_old()
        valid = self._valid_ids  # A local reference, as in `identify`.
        if credential.id not in valid:
            await self.roster_cache.current()
            await credentials.still_valid(self._client, credential)
            valid.add(credential.id)
