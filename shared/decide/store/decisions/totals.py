"""How many decisions there are of each kind, for pages that must open while the archive is down."""

import contextlib
from collections import Counter

from decide.domain.errors import ArchiveDown
from decide.domain.model.team import Visibility
from decide.store.archive import access
from decide.store.server.client import Redis

_CATCH_UP_TIMEOUT = 0.5


async def if_known(client: Redis, visibility: Visibility) -> Counter[str] | None:
    """The count of each status, and of those that hold work. It may be a moment out of date."""
    with contextlib.suppress(ArchiveDown):
        await access.catch_up(client, _CATCH_UP_TIMEOUT)
    with contextlib.suppress(ArchiveDown):
        return await access.read_saved(
            client, lambda sql: sql.counts.total(visibility), access.SHORT_TIMEOUT
        )
    return None
