"""The one way to change the store: check versions, acknowledge, write, all at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import redis
from pydantic_core import to_json

from decide.store import keys
from decide.store.server import faults, pauses
from decide.store.server.client import Redis
from decide.store.server.connection import lasting_cause
from decide.store.server.scripts import script

_ORDINARY = {"done", "stale", "taken"}
_SHOWN_FOR = 10.0
"""Seconds for which a refusal shows in the status. A queued change is tried again before that."""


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
    read_at: int | None = None
    """If it relies on a record being absent from Redis: the position at which that was read."""
    writes: list[tuple[str, ...]] = field(default_factory=list)
    confirmations: list[tuple[str, ...]] = field(default_factory=list)

    def write(self, *command: str) -> None:
        self.writes.append(command)

    def confirm(self, *command: str) -> None:
        """Adds a write that tells someone that the commit is done. It is left out if it is not."""
        self.confirmations.append(command)

    def even_when_full(self) -> Self:
        """Starts with a no-op DEL: Redis checks its memory limit only at a script's first write."""
        self.writes.insert(0, ("DEL", f"{keys.SCRATCH}nothing"))
        return self

    def as_script_input(self) -> tuple[object, ...]:
        entry = self.entry
        to_acknowledge = (entry.stream, entry.group, entry.id) if entry else ()
        read_at = "" if self.read_at is None else str(self.read_at)
        changed = {keys.saved_as(write[1]) for write in self.writes + self.confirmations} - {None}
        return self.expected, read_at, to_acknowledge, self.writes, self.confirmations, changed


class Rejected(redis.ResponseError):
    """Redis rejected a write of a commit."""


async def results_of(client: Redis, commits: Sequence[Commit]) -> list[str]:
    """Applies a batch of commits, at the cost of one round trip and one fsync.

    Each result is `done`, `stale` (a record that it read has changed), `taken` (another consumer
    has acknowledged its entry), `refused: CAUSE` (nothing was written) or `broken: CAUSE` (a part
    was written).
    """
    if not commits:
        return []
    results: list[str] | str = await script(client, "commit")(
        [keys.PAUSED, keys.POSITIONS, keys.CHANGES, keys.LAST_CHANGED],
        [to_json([commit.as_script_input() for commit in commits]), int(pauses.is_ignored())],
    )
    if isinstance(results, str):
        raise pauses.error(results)
    for result in set(results) - _ORDINARY:
        await _report(client, result)
    return results


async def write(client: Redis, *command: str) -> None:
    """Commits one write that depends on nothing."""
    await apply(client, [Commit(writes=[command])])


async def apply(client: Redis, commits: Sequence[Commit]) -> list[str]:
    """Like `results_of`, but raises `Rejected` for a result of `refused` or `broken`."""
    results = await results_of(client, commits)
    if rejected := set(results) - _ORDINARY:
        raise Rejected(cause_in(min(rejected)))
    return results


def cause_in(result: str) -> str:
    return result.partition(": ")[2]


async def _report(client: Redis, result: str) -> None:
    cause = cause_in(result).rstrip(".")
    key = cause.partition(": ")[0]
    if result.startswith("broken"):
        what = f"Redis rejected one write of a change, which is therefore incomplete ({cause})."
        next_step = (
            "Mend that key. Run `decide doctor --recover` to rebuild the indexes; "
            "or, to go on, run `decide status --retry`."
        )
        await faults.note(client, f"broken {key}", what, next_step, None)
    elif lasting_cause(Rejected(cause)):
        what = f"Redis rejects a write, so a change waits ({cause})."
        await faults.note(client, f"refused {key}", what, "Mend or delete that key.", _SHOWN_FOR)


async def renew(client: Redis, key: str, holder: str, seconds: float) -> bool:
    """Makes a lease last this long from now, unless it is no longer this holder's."""
    commit = Commit(expected=[(key, holder)])
    commit.write("PEXPIRE", key, str(int(seconds * 1000)))
    return await apply(client, [commit]) == ["done"]
