"""Reads and writes the registry in Redis: people, tokens, policies, rules and the like."""

from collections.abc import Sequence

from decide.store import keys
from decide.store.server.client import Fields, Pipeline, Redis


async def all_keys(client: Redis) -> list[str]:
    names = set(keys.REGISTRY_KEYS)
    for prefix in keys.REGISTRY_PREFIXES:
        names |= {name async for name in client.scan_iter(f"{prefix}*", 5000)}
    return sorted(names)


async def read(client: Redis, names: Sequence[str]) -> dict[str, Fields]:
    """The fields of each key, in the form that `Batch.registry` describes."""
    async with client.pipeline() as pipe:
        for name in names:
            if name in keys.REGISTRY_HASHES:
                pipe.hgetall(name)
            elif name == keys.PEOPLE:
                pipe.smembers(name)
            else:
                pipe.get(name)
        values = await pipe.execute()
    fields_by_key = {}
    for name, value in zip(names, values, strict=True):
        if name == keys.PEOPLE:
            value = dict.fromkeys(value, "")
        fields_by_key[name] = {"": value} if isinstance(value, str) else value or {}
    return fields_by_key


def write(pipe: Pipeline, name: str, fields: Fields) -> None:
    pipe.delete(name)
    if not fields:
        return
    if name in keys.REGISTRY_HASHES:
        pipe.hset(name, mapping=fields)
    elif name == keys.PEOPLE:
        pipe.sadd(name, *fields)
    else:
        pipe.set(name, fields[""])
