"""Lists and finds sessions. Their records are only in Redis, and expire."""

import time
from collections.abc import Callable

from decide.domain import limits
from decide.domain.errors import BadInput, NotFound
from decide.domain.model.decision import Decision
from decide.domain.model.sessions import Session
from decide.domain.model.team import Visibility
from decide.domain.text import shorten
from decide.domain.views.schemas import SessionJson
from decide.domain.views.sessions import session_json
from decide.store import keys
from decide.store.decisions import reader, records
from decide.store.server.client import Redis
from decide.store.server.commit import Commit

_MAX_SEARCHED = 10_000
_ORDER = ("waiting", "working", "idle", "lost", "ended")


def note(commit: Commit, session: Session, now: float) -> None:
    commit.write("ZADD", keys.SESSIONS, repr(now), f"{session.id} {session.place.session}")
    commit.write("ZREMRANGEBYSCORE", keys.SESSIONS, "-inf", repr(now - limits.SESSION_RETENTION))


async def _latest(client: Redis, limit: int) -> dict[str, str]:
    """The ID of each session that changed last, by its key."""
    members = await client.zrevrange(keys.SESSIONS, 0, limit - 1)
    return dict(member.partition(" ")[::2] for member in members)


async def get(client: Redis, key: str) -> Session | None:
    return await records.get(client, Session, key)


async def with_keys(
    client: Redis, visibility: Visibility, session_keys: list[str]
) -> list[Session]:
    """Those of these sessions that exist, and that the caller sees."""
    stored = await records.get_many(client, Session, session_keys[: limits.PAGE_ROWS])
    now = time.time()
    return [session.at(now) for session in stored if session.is_visible(visibility)]


async def listed(client: Redis, visibility: Visibility) -> list[Session]:
    """The latest sessions, those that wait first. One that is over is listed for a day."""
    sessions = await with_keys(client, visibility, list(await _latest(client, limits.PAGE_ROWS)))
    yesterday = time.time() - limits.DAY
    recent = (each for each in sessions if not each.is_over or each.since > yesterday)
    return sorted(recent, key=lambda each: (_ORDER.index(each.state), -each.since))


async def find(client: Redis, visibility: Visibility, name: str) -> Session:
    """The session that has this key or ID, or else the one whose ID starts or ends with it."""
    if by_key := await with_keys(client, visibility, [name]):
        return by_key[0]
    start, ellipsis, end = name.partition("…")  # As a short ID is shown.

    def is_like(session_id: str) -> bool:
        if ellipsis:
            return session_id.startswith(start) and session_id.endswith(end)
        return session_id.startswith(name) or session_id.endswith(name)

    ids = await _latest(client, _MAX_SEARCHED)
    alike = await with_keys(client, visibility, [key for key in ids if is_like(ids[key])])
    matches = [each for each in alike if each.place.session == name] or alike
    if not matches:
        raise NotFound(f"There is no session {shorten(name, 60)!r}. See `decide agents`.")
    if len(matches) > 1:
        some = ", ".join(f"{each.id} ({each.name})" for each in matches[:5])
        raise BadInput(f"{shorten(name, 60)!r} fits several sessions. Name one of: {some}")
    return matches[0]


async def as_json(
    client: Redis,
    visibility: Visibility,
    sessions: list[Session],
    may_show: Callable[[Decision], bool] = lambda _: True,
) -> list[SessionJson]:
    """The sessions, each with those of its open questions that the caller sees."""
    stored = await reader.in_redis(client, (name for each in sessions for name in each.questions))
    shown = {
        name: decision
        for name, decision in stored.items()
        if decision.status == "pending" and visibility.sees(decision) and may_show(decision)
    }
    return [
        session_json(each, [shown[name] for name in each.questions if name in shown])
        for each in sessions
    ]
