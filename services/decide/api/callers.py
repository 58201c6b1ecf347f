"""Who each token and address is, remembered until anyone's access changes, or for a second."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from decide.domain.model.actors import Actor
from decide.settings.model import Settings
from decide.store.access import credentials
from decide.store.access.credentials import Credential
from decide.store.access.roster import RosterCache
from decide.store.server.client import Redis

_REMEMBER_FOR = 1.0
"""The bound on a revocation whose announcement was lost with a connection."""


class Callers:
    def __init__(self, client: Redis, settings: Callable[[], Settings]) -> None:
        self._client = client
        self.roster_cache = RosterCache(client, settings)
        self._waits: dict[asyncio.Future[None], Credential] = {}
        self.forget()

    def forget(self) -> None:
        self._known: dict[tuple[str, ...], tuple[Credential, Actor]] = {}
        self._valid: set[str] = set()
        self._since = time.monotonic()

    def _forget_if_old(self) -> None:
        if time.monotonic() - self._since > _REMEMBER_FOR:
            self.forget()

    async def listen(self) -> None:
        """Acts on each change of access, in any process. It never returns."""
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
        # What is learnt across a `forget` lands in the collections that were dropped.
        known = self._known
        valid = self._valid
        key = (token, address, fallback)
        if key not in known:
            settings = (
                await self.roster_cache.current()
            )  # First, since it says if the store is paused.
            credential = await credentials.look_up(self._client, token)
            actor = credentials.identify(settings.team, credential, address, fallback, "api")
            known[key] = credential, actor
            valid.add(credential.id)
        return known[key]

    async def must_still_be_valid(self, credential: Credential) -> None:
        self._forget_if_old()
        if credential.id not in (valid := self._valid):
            await self.roster_cache.current()
            await credentials.still_valid(self._client, credential)
            valid.add(credential.id)
