"""Lists a project's tracked decisions, guesses too, for a person to review."""

from decide.domain.model.decision import Decision
from decide.domain.model.team import Visibility
from decide.domain.views.schemas import Page
from decide.store.archive import access
from decide.store.archive.filters import Filter
from decide.store.decisions import queries
from decide.store.server.client import Redis

_ROWS = 100


async def waiting_by_project(client: Redis, visibility: Visibility) -> dict[str, int]:
    """For each project that has tracked decisions, how many of them await review."""
    totals = await access.read(client, lambda sql: sql.counts.by_project(visibility))
    return {
        name: counts["needs_review"] for name, counts in sorted(totals.items()) if counts["tracked"]
    }


async def page(
    client: Redis, visibility: Visibility, project: str, *, reviewed_too: bool, cursor: str | None
) -> Page[Decision]:
    """One page of a project's tracked decisions, the newest first."""
    needs_review = None if reviewed_too else True
    wanted = Filter(project=project, origin="tracked", is_unlisted=None, needs_review=needs_review)
    read = queries.page_reader(visibility, wanted, _ROWS, cursor, newest=True)
    return await access.read(client, read)
