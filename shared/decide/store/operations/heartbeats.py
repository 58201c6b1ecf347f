"""Workers say that they are alive, and what troubles them."""

import contextlib
import os
import secrets
import socket

from pydantic import BaseModel, ValidationError

from decide.domain.errors import WorkerProblem
from decide.store import keys
from decide.store.server import commit as commits
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.server.connection import now

BEAT_EVERY = 1.0
DEAD_AFTER = 5.0


class Heartbeat(BaseModel, frozen=True):
    role: str
    name: str
    at: float
    problem: WorkerProblem | None = None
    problem_since: float | None = None

    def is_recent(self, moment: float) -> bool:
        """One that lies in the future was sent before the clock went back, and proves nothing."""
        return abs(moment - self.at) <= DEAD_AFTER


def process_name(role: str) -> str:
    # In containers every process is PID 1, and a restarted one keeps its host name.
    return f"{role}@{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"


async def beat(client: Redis, role: str, name: str, problem: WorkerProblem | None = None) -> None:
    moment = await now(client)
    others = await _all(client)
    last = next((each for each in others if each.name == name), None)
    since = (last and last.problem_since) or moment if problem else None
    mine = Heartbeat(role=role, name=name, at=moment, problem=problem, problem_since=since)
    commit = Commit().even_when_full()
    commit.write("HSET", keys.WORKERS, name, mine.model_dump_json())
    commit.write("HSET", keys.LAST_SEEN, role, repr(moment))
    if dead := [e.name for e in others if not e.is_recent(moment) and e.name != name]:
        commit.write("HDEL", keys.WORKERS, *dead)
    await commits.apply(client, [commit])


async def leave(client: Redis, worker: str) -> None:
    await client.hdel(keys.WORKERS, worker)


async def last_seen(client: Redis) -> dict[str, float]:
    """When a worker of each role last had a heartbeat."""
    return {role: float(at) for role, at in (await client.hgetall(keys.LAST_SEEN)).items()}


async def alive(client: Redis, role: str | None = None) -> list[Heartbeat]:
    moment = await now(client)
    heartbeats = (each for each in await _all(client) if role in (None, each.role))
    return sorted((each for each in heartbeats if each.is_recent(moment)), key=lambda e: e.name)


async def _all(client: Redis) -> list[Heartbeat]:
    heartbeats = []
    for each in await client.hvals(keys.WORKERS):
        with contextlib.suppress(ValidationError):  # An earlier release left it behind.
            heartbeats.append(Heartbeat.model_validate_json(each))
    return heartbeats
