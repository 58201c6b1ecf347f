"""Checks that Redis and the archive belong together, and that neither is an older copy."""

from typing import Literal, NamedTuple

from decide.domain.errors import ArchiveDown, Paused
from decide.domain.stored import FORMAT
from decide.store import keys
from decide.store.archive import access, changes, evicted
from decide.store.archive.rows import State
from decide.store.server import commit as commits
from decide.store.server import pauses
from decide.store.server.client import Redis
from decide.store.server.commit import Commit
from decide.store.upgrades import formats

Mismatch = Literal["redis is behind", "archive is behind", "strangers"]

_RECOVER = "Nothing is answered until you put the right one back, or run `decide doctor --recover`."
REASONS: dict[Mismatch, str] = {
    "redis is behind": f"Redis is empty, or is older than the archive. {_RECOVER}",
    "archive is behind": f"The archive is missing, empty or older than Redis. {_RECOVER}",
    "strangers": (
        "This Redis and this archive belong to different stores. Nothing is answered until you "
        "correct DECIDE_REDIS_URL or DECIDE_ARCHIVE_URL."
    ),
}


class Comparison(NamedTuple):
    state: State | None
    mismatch: Mismatch | None


async def compare(client: Redis, timeout: float = access.TIMEOUT) -> Comparison:
    """Compares the two stores, and changes neither. Others may be saving meanwhile."""
    store_id = await client.get(keys.STORE_ID)
    saved_before = (await changes.positions(client)).saved
    state = await access.run(lambda database: database.state(), timeout)
    if state is None or not (state.seen or state.is_rebuilding):
        return Comparison(state, "archive is behind" if saved_before else None)
    if store_id not in (None, state.store_id):
        return Comparison(state, "strangers")
    if state.saved < saved_before:
        return Comparison(state, "archive is behind")
    # The entry is trimmed from the log only after the position has moved past it.
    is_in_log = await changes.contains(client, state.seen)
    is_current = is_in_log or (await changes.positions(client)).saved > state.seen
    is_whole = store_id and is_current and not state.is_rebuilding
    return Comparison(state, None if is_whole else "redis is behind")


async def enforce(client: Redis, timeout: float = access.TIMEOUT) -> State:
    """Pauses the store if Redis and the archive do not match, and resumes it once they do.

    A new Redis and a new archive are paired here. Raises `Paused` unless the store can be used.
    """
    pause = await pauses.kind(client)
    if pause not in ("", "mismatch") or await formats.stored_format(client) != FORMAT:
        reason = await client.get(keys.PAUSED)
        raise pauses.error(reason) if reason else formats.needs_an_upgrade()
    state, mismatch = await compare(client, timeout)
    is_new = not mismatch and not (state and state.seen)
    if is_new and await access.run(lambda database: database.has_format_2_tables()):
        mismatch = "redis is behind"
    if mismatch:
        reason = pauses.stored("mismatch", REASONS[mismatch])
        await _replace_pause(client, pause, ("SET", keys.PAUSED, reason))
        raise pauses.error(reason)
    state = state or await access.run(lambda database: database.create())
    if is_new and await client.get(keys.STORE_ID) != state.store_id:
        await evicted.note(client, [])
        await client.set(keys.STORE_ID, state.store_id)
    if pause:
        await _replace_pause(client, pause, ("DEL", keys.PAUSED))
    return state


async def _replace_pause(client: Redis, kind_read: str, write: tuple[str, ...]) -> None:
    version = pauses.stored("mismatch") if kind_read else ""
    with pauses.ignored():
        commit = Commit(expected=[(keys.PAUSED, version)], writes=[write])
        await commits.apply(client, [commit.even_when_full()])


async def enforce_after_a_restart(client: Redis) -> None:
    """Runs `enforce` once after each start of Redis, since its files may have been replaced.

    It raises `Paused` for a mismatch, so that not even a read goes to an older copy.
    If the archive is down, deciding goes on, and the archive worker checks when it is back.
    """
    run_id = str((await client.info("server")).get("run_id", ""))
    if run_id and run_id == await client.get(keys.CHECKED_RUN):
        return
    try:
        await enforce(client, access.SHORT_TIMEOUT)
        checked = Commit(writes=[("SET", keys.CHECKED_RUN, run_id)])
        await commits.apply(client, [checked.even_when_full()])
    except ArchiveDown:
        return
    except Paused:
        if await pauses.kind(client) == "mismatch" and not pauses.is_ignored():
            raise
