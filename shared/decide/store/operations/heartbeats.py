"""Heartbeats, by which each worker reports that it is alive, and any problem that it has."""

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
from decide.store.server.connection import as_seconds

BEAT_EVERY = 2.0
DEAD_AFTER = 5.0


class Heartbeat(BaseModel, frozen=True):
    role: str
    name: str
    at: float
    problem: WorkerProblem | None = None
    problem_since: float | None = None

    def is_recent(self, moment: float) -> bool:
        """A heartbeat from the future predates a clock change, so it does not count either."""
        return abs(moment - self.at) <= DEAD_AFTER


def process_name(role: str) -> str:
    # In containers every process is PID 1, and a restarted one keeps its host name.
    return f"{role}@{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"


async def beat(client: Redis, role: str, name: str, problem: WorkerProblem | None = None) -> None:
    moment, others = await _time_and_heartbeats(client)
    last = next((other for other in others if other.name == name), None)
    since = None
    if problem:
        since = last.problem_since if last and last.problem_since else moment
    heartbeat = Heartbeat(role=role, name=name, at=moment, problem=problem, problem_since=since)
    commit = Commit().even_when_full()
    commit.write("HSET", keys.WORKERS, name, heartbeat.model_dump_json())
    commit.write("HSET", keys.LAST_SEEN, role, repr(moment))
    if dead := {other.name for other in others if not other.is_recent(moment)} - {name}:
        commit.write("HDEL", keys.WORKERS, *dead)
    await commits.apply(client, [commit])


async def leave(client: Redis, worker: str) -> None:
    await client.hdel(keys.WORKERS, worker)


async def last_seen(client: Redis) -> dict[str, float]:
    """When a worker of each role last had a heartbeat."""
    return {role: float(at) for role, at in (await client.hgetall(keys.LAST_SEEN)).items()}


async def alive(client: Redis, role: str | None = None) -> list[Heartbeat]:
    moment, heartbeats = await _time_and_heartbeats(client)
    recent = [heartbeat for heartbeat in heartbeats if heartbeat.is_recent(moment)]
    of_role = [heartbeat for heartbeat in recent if role in (None, heartbeat.role)]
    return sorted(of_role, key=lambda heartbeat: heartbeat.name)


async def _time_and_heartbeats(client: Redis) -> tuple[float, list[Heartbeat]]:
    async with client.pipeline(transaction=False) as pipe:
        time, by_name = await pipe.time().hgetall(keys.WORKERS).execute()
    heartbeats = []
    for stored in by_name.values():
        with contextlib.suppress(ValidationError):  # An earlier release left it behind.
            heartbeats.append(Heartbeat.model_validate_json(stored))
    return as_seconds(time), heartbeats
