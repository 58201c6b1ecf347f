"""Who each token and address is, remembered until any credential changes, or for a second."""

import time

from decide.domain.model.actors import Actor
from decide.store.access import credentials
from decide.store.access.credentials import Credential
from decide.store.server.client import Redis

_REMEMBER_FOR = 1.0
"""The bound on a revocation whose announcement was lost with a connection."""


class Callers:
    def __init__(self, client: Redis) -> None:
        self._client = client
        self.forget()

    def forget(self) -> None:
        self._known: dict[tuple[str, ...], tuple[Credential, Actor]] = {}
        self._since = time.monotonic()

    async def listen(self) -> None:
        await credentials.listen_for_changes(self._client, self.forget)

    async def identify(self, token: str, address: str, fallback: str) -> tuple[Credential, Actor]:
        if time.monotonic() - self._since > _REMEMBER_FOR:
            self.forget()
        # What is learnt across a `forget` lands in the dictionary that was dropped.
        known, key = self._known, (token, address, fallback)
        if key not in known:
            credential = await credentials.look_up(self._client, token)
            actor = await credentials.identify(self._client, credential, address, fallback)
            known[key] = credential, actor
        return known[key]
