"""How versioned records are stored. Each is one string: a version token, then JSON.

Decisions are fetched through `reader.py`, and changed through `snapshot.py`.
"""

import random
import re
from collections.abc import AsyncIterator, Sequence
from typing import TypeVar

from pydantic import ValidationError

from decide.domain.errors import DecideError
from decide.domain.stored import Record
from decide.domain.validation import explain
from decide.store import keys
from decide.store.server import replication
from decide.store.server.client import Redis

R = TypeVar("R", bound=Record)

VERSION_LENGTH = 16
_SCAN_STEP = 2000


class DamagedRecord(DecideError):
    code = "damaged-record"


def new_version() -> str:
    return f"{random.getrandbits(4 * VERSION_LENGTH):0{VERSION_LENGTH}x}"


def parse(table: type[R], text: str) -> R:
    """Reads a record's JSON."""
    try:
        return table.model_validate_json(text)
    except ValidationError as error:
        name = re.search(r'"id":"([^"]{1,200})"', text)
        raise DamagedRecord(
            f"The stored {table.table} {name[1] if name else ''} is damaged "
            f"({explain(error.errors())}). Mend its key, or run `decide doctor --recover`."
        ) from None


def decode(table: type[R], stored: str) -> R:
    """Reads a record as Redis holds it."""
    return parse(table, stored[VERSION_LENGTH:])


def encode(record: Record) -> str:
    """A record as Redis holds it, under a new version."""
    return new_version() + record.stored()


async def get(client: Redis, table: type[R], record_id: str) -> R | None:
    stored = await client.get(keys.record((table, record_id)))
    return decode(table, stored) if stored else None


async def get_safely(client: Redis, table: type[R], record_id: str) -> R | None:
    """The record, once it is on enough replicas that a failover cannot undo it."""
    [stored] = await replication.read(client, [keys.record((table, record_id))])
    return decode(table, stored) if stored else None


async def get_many(client: Redis, table: type[R], ids: Sequence[str]) -> list[R]:
    """The records with these IDs that are in Redis."""
    names = [keys.record((table, record_id)) for record_id in ids]
    values = await client.mget(names) if names else []
    return [decode(table, stored) for stored in values if stored]


async def scan_keys(client: Redis, pattern: str) -> AsyncIterator[list[str]]:
    """The keys that match a pattern, a page at a time. A key may come twice."""
    cursor = 0
    while True:
        cursor, names = await client.scan(cursor, pattern, _SCAN_STEP)
        if names:
            yield names
        if cursor == 0:
            return


async def every(client: Redis, table: type[R]) -> AsyncIterator[R]:
    """Walks the whole store, for operators' commands. A record may come twice."""
    async for names in scan_keys(client, keys.record((table, "*"))):
        for stored in filter(None, await client.mget(names)):
            yield decode(table, stored)
