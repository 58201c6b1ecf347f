"""Workers say that they are alive, and what troubles them."""

import os
import secrets
import socket

from pydantic import BaseModel

from decide.store import keys
from decide.store.server.client import Redis
from decide.store.server.connection import now

BEAT_EVERY = 1.0
DEAD_AFTER = 5.0


class Heartbeat(BaseModel, frozen=True):
    role: str
    name: str
    at: float
    problem: str | None = None


def process_name(role: str) -> str:
    # In containers every process is PID 1, and a restarted one keeps its host name.
    return f"{role}@{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"


async def beat(client: Redis, role: str, name: str, problem: str | None = None) -> None:
    moment = await now(client)
    mine = Heartbeat(role=role, name=name, at=moment, problem=problem)
    await client.hset(keys.WORKERS, name, mine.model_dump_json())
    if dead := [each.name for each in await _all(client) if moment - each.at > DEAD_AFTER]:
        await leave(client, *dead)


async def leave(client: Redis, *workers: str) -> None:
    await client.hdel(keys.WORKERS, *workers)


async def alive(client: Redis, role: str | None = None) -> list[Heartbeat]:
    moment = await now(client)
    found = (each for each in await _all(client) if role in (None, each.role))
    return sorted((each for each in found if moment - each.at <= DEAD_AFTER), key=lambda e: e.name)


async def _all(client: Redis) -> list[Heartbeat]:
    return [Heartbeat.model_validate_json(each) for each in await client.hvals(keys.WORKERS)]
