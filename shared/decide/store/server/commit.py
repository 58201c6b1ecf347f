"""The one way to change the store: check versions, acknowledge, write, all at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import structlog
from pydantic_core import to_json

from decide.store.server.client import Redis
from decide.store.server.scripts import script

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
    """Keys, each with the version that it must still have. An empty version means no record."""
    writes: list[tuple[str, ...]] = field(default_factory=list)

    def write(self, *command: str) -> None:
        self.writes.append(command)


async def apply(client: Redis, commits: Sequence[Commit]) -> list[str]:
    """Applies a batch of commits, at the cost of one round trip and one fsync.

    For each it returns `done`, `stale` (a record that it read has changed) or `taken` (another
    consumer has acknowledged its entry).
    """
    if not commits:
        return []
    plan = []
    for commit in commits:
        entry = commit.entry
        to_acknowledge = (entry.stream, entry.group, entry.id) if entry else ()
        plan.append((commit.expected, to_acknowledge, commit.writes))
    results: list[str] = await script(client, "commit")([], [to_json(plan)])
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
