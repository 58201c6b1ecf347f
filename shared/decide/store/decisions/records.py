"""How versioned records are stored. Each is one string: a version token, then JSON.

Decisions are fetched through `reader.py`, and changed through `snapshot.py`.
"""

import random
import re
from collections.abc import AsyncIterator, Sequence
from typing import TypeVar, cast

from pydantic import ValidationError

from decide.domain.errors import DecideError
from decide.domain.handlers import upgrades
from decide.domain.model.decision import Decision
from decide.domain.stored import Record
from decide.domain.validation import explain
from decide.store import keys
from decide.store.server import replication
from decide.store.server.client import Redis

R = TypeVar("R", bound=Record)

VERSION_LENGTH = 16
_SCAN_STEP = 2000


def new_version() -> str:
    return f"{random.getrandbits(4 * VERSION_LENGTH):0{VERSION_LENGTH}x}"


def decode(table: type[R], stored: str) -> R:
    try:
        record = table.model_validate_json(stored[VERSION_LENGTH:])
    except ValidationError as error:
        name = re.search(r'"id":"([^"]{1,200})"', stored)
        raise DecideError(
            f"The stored {table.table} {name[1] if name else ''} is damaged "
            f"({explain(error.errors())}). Mend or delete its key in Redis."
        ) from None
    if record.format == 1 and isinstance(record, Decision):
        return cast(R, upgrades.decision(record))
    return record


async def get(client: Redis, table: type[R], record_id: str) -> R | None:
    stored = await client.get(keys.record((table, record_id)))
    return decode(table, stored) if stored else None


async def get_safely(client: Redis, table: type[R], record_id: str) -> R | None:
    """The record, once it is on enough replicas that a failover cannot undo it."""
    [stored] = await replication.read(client, [keys.record((table, record_id))])
    return decode(table, stored) if stored else None


async def get_undecoded(client: Redis, table: type[R], ids: Sequence[str]) -> list[str]:
    """The stored strings of those of these records that exist."""
    found = await client.mget([keys.record((table, each)) for each in ids]) if ids else []
    return [stored for stored in found if stored]


async def get_many(client: Redis, table: type[R], ids: Sequence[str]) -> list[R]:
    return [decode(table, stored) for stored in await get_undecoded(client, table, ids)]


async def every(client: Redis, table: type[R]) -> AsyncIterator[R]:
    """Walks the whole store, for operators' commands. A record may come twice."""
    cursor = 0
    while True:
        cursor, names = await client.scan(cursor, keys.record((table, "*")), _SCAN_STEP)
        found = await client.mget(names) if names else []
        for stored in filter(None, found):
            yield decode(table, stored)
        if cursor == 0:
            return
