"""A session's timeline: what it asked, what was allowed for it, and what it was told."""

from decide.domain.model.decision import Decision
from decide.domain.model.team import Visibility
from decide.domain.views.schemas import Page
from decide.store.archive import access
from decide.store.archive.filters import Filter
from decide.store.decisions import queries
from decide.store.server.client import Redis


async def page(
    client: Redis, visibility: Visibility, session_key: str, paging: queries.Paging
) -> Page[Decision]:
    """Its decisions, newest first."""
    wanted = Filter(session=session_key, is_unlisted=None)
    read = queries.page_reader(visibility, wanted, paging.limit, paging.cursor, newest=True)
    return await access.read(client, read)
