"""Finds the decision that a person names by a part of its ID."""

import contextlib
import re

from decide.domain.errors import ArchiveDown, BadInput, NotFound
from decide.domain.model.decision import ID_LENGTH, ID_PREFIX, Decision
from decide.domain.model.team import Visibility, no_such_decision
from decide.domain.times import iso, to_the_second
from decide.store.archive import access
from decide.store.decisions import indexes, reader
from decide.store.server.client import Redis

_MATCHES_NAMED = 6
_AS_IN_BEADS = re.compile(r"^[\w-]+?-dec-(\w{6})(?:-\d)?(?:-epic)?$")
"""In Beads the same decision has its database's prefix, as in `shop-dec-4kq9zd`."""


async def find(client: Redis, visibility: Visibility, part: str) -> Decision:
    decision_id = await full_id(client, visibility, part)
    decision = await reader.get(client, decision_id)
    if decision is None and not visibility.hidden:  # It could have been a private one.
        await _must_not_be_erased(client, decision_id)
    return visibility.checked(decision, decision_id)


async def _must_not_be_erased(client: Redis, decision_id: str) -> None:
    with contextlib.suppress(ArchiveDown):
        links = await access.read_saved(
            client, lambda sql: sql.chain.latest_of([decision_id]), access.SHORT_TIMEOUT
        )
        if (link := links.get(decision_id)) and link.action == "erased":
            moment = to_the_second(iso(link.at))
            raise NotFound(
                f"{decision_id} was erased at {moment}, as it was older than `keep_for`."
            )


async def full_id(client: Redis, visibility: Visibility, part: str) -> str:
    """The ID of which `part` is the whole, a unique prefix or a unique suffix."""
    part = _AS_IN_BEADS.sub(rf"{ID_PREFIX}\1", part.strip().lower()[:200])
    letters = part.removeprefix("hq-").removeprefix("dec-").removeprefix("-")
    if part == ID_PREFIX + letters and len(letters) == ID_LENGTH and letters.isalnum():
        return part  # Whoever uses it finds out whether it exists.
    matches = []
    if letters.isascii() and letters.isalnum():
        matches = await _ids_like(client, visibility, letters, or_suffix=letters == part)
    if len(matches) > 1:
        raise BadInput(f"{part!r} fits several decisions ({', '.join(matches)}). Give more of it.")
    if not matches:
        raise no_such_decision(part)
    return matches[0]


async def _ids_like(
    client: Redis, visibility: Visibility, letters: str, *, or_suffix: bool
) -> list[str]:
    def read(sql: "access.Session") -> list[str]:
        return sql.history.ids_like(visibility, letters, _MATCHES_NAMED, or_suffix=or_suffix)

    try:
        return await access.read(client, read, access.SHORT_TIMEOUT)
    except ArchiveDown:
        # Answering must go on, so it is enough that only one pending question fits.
        members = await client.zrange(indexes.PENDING, 0, -1)
        pending = [member.partition(" ")[2] for member in members]
        starting = [name for name in pending if name.startswith(ID_PREFIX + letters)]
        ending = [name for name in pending if or_suffix and name.endswith(letters)]
        whole = [ID_PREFIX + letters] if len(letters) == ID_LENGTH else []
        decisions = await reader.in_redis(client, {*starting, *ending, *whole})
        if matches := sorted(name for name in decisions if visibility.sees(decisions[name])):
            return matches[:_MATCHES_NAMED]
        raise
