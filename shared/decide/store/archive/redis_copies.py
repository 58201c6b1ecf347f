"""Reads decisions from Redis atomically, each with its history, deliveries and other keys."""

from collections.abc import Sequence
from typing import NamedTuple

from decide.store.server.client import Fields, Redis
from decide.store.server.scripts import script


class RedisCopy(NamedTuple):
    id: str
    stored: str
    """The record, with its version. It is empty if the decision is not in Redis."""
    history: list[str]
    deliveries: Fields
    attention: Fields
    pointer_ids: list[str]


def _as_hash(flat: list[str]) -> Fields:
    return dict(zip(flat[::2], flat[1::2], strict=True))


async def read(client: Redis, ids: Sequence[str]) -> list[RedisCopy]:
    replies = await script(client, "read_decisions")([], ids) if ids else []
    copies = []
    for decision_id, reply in zip(ids, replies, strict=True):
        stored, history, deliveries, attention, pointers = reply
        hashes = _as_hash(deliveries), _as_hash(attention)
        copies.append(RedisCopy(decision_id, stored, history, *hashes, pointers))
    return copies
