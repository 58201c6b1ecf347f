"""While the store is paused, nothing is answered and no commit is applied.

A restore, an upgrade and a recovery each pause it while they work. So does a mismatch between Redis
and the archive, until an operator has recovered.
"""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Literal

from decide.domain.errors import Paused
from decide.store import keys
from decide.store.server.client import Redis

Kind = Literal["mismatch", "recovery", "restore", "upgrade"]

KEYS = (keys.PAUSED, keys.STORE_ID)
"""The keys whose values `check` takes, for a caller that reads them together with others."""

_KIND_WIDTH = 16
"""The stored value starts with its kind, padded like a version so that a commit can check it."""

_is_ignored = ContextVar("pause_is_ignored", default=False)


def stored(kind: Kind, reason: str = "") -> str:
    return kind.ljust(_KIND_WIDTH) + reason


def error(stored_value: str) -> Paused:
    return Paused(stored_value[_KIND_WIDTH:])


async def kind(client: Redis) -> str:
    """Why the store is paused. It is empty if it is not."""
    return (await client.get(keys.PAUSED) or "")[:_KIND_WIDTH].strip()


def check(stored_value: str | None, store_id: str | None) -> None:
    if stored_value:
        raise error(stored_value)
    if not store_id:
        raise Paused("Redis has yet to be checked against the archive. The log says why.")


async def must_not_be_paused(client: Redis) -> None:
    check(*await client.mget(KEYS))


def is_ignored() -> bool:
    return _is_ignored.get()


@contextlib.contextmanager
def ignored() -> Iterator[None]:
    """Lets this task's commits through during a pause."""
    token = _is_ignored.set(True)
    try:
        yield
    finally:
        _is_ignored.reset(token)
