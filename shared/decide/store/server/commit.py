"""The one way to change the store: check versions, acknowledge, write, all at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import structlog
from pydantic_core import to_json

from decide.store.server.connection import Redis, Script

_COMMIT = Script("commit")
log = structlog.get_logger()


@dataclass(frozen=True)
class Entry:
    """A stream entry that a consumer holds."""

    stream: str
    group: str
    id: str
    fields: dict[str, str]

    @property
    def added_at(self) -> float:
        return entry_time(self.id)


def entry_time(entry_id: str) -> float:
    return int(entry_id.partition("-")[0]) / 1000


@dataclass
class Commit:
    entry: Entry | None = None
    expected: list[tuple[str, str]] = field(default_factory=list)
    writes: list[tuple[str, ...]] = field(default_factory=list)

    def write(self, *command: str) -> None:
        self.writes.append(command)


async def apply(client: Redis, commits: Sequence[Commit]) -> list[str]:
    """For each commit `done`, `stale` or `taken`. The batch costs one round trip and one fsync."""
    if not commits:
        return []
    plan = [
        (each.expected, (e.stream, e.group, e.id) if (e := each.entry) else (), each.writes)
        for each in commits
    ]
    results: list[str] = await _COMMIT(client, keys=[], values=[to_json(plan)])
    for position, result in enumerate(results):
        if result not in ("done", "stale", "taken"):
            log.error("Redis rejected one write of a commit", error=result)
            results[position] = "done"
    return results


async def renew(client: Redis, key: str, holder: str, seconds: float) -> bool:
    """Makes a lease last this long from now, unless it is no longer this holder's."""
    commit = Commit(expected=[(key, holder)])
    commit.write("PEXPIRE", key, str(int(seconds * 1000)))
    return await apply(client, [commit]) == ["done"]
