"""Lists a project's tracked decisions, guesses too, for a person to review."""

from decide.domain.model.decision import Decision
from decide.domain.model.team import Sight
from decide.domain.views.schemas import Page
from decide.store.decisions import indexes, queries, reader, sizes, walking
from decide.store.decisions.ways import Span, Way
from decide.store.server.client import Redis

_ROWS = 100


async def waiting_by_project(client: Redis, sight: Sight) -> dict[str, int]:
    """For each project that has tracked decisions, how many of them await review."""
    projects = list(filter(sight.sees_project, await client.zrange(indexes.PROJECTS, 0, -1)))
    lists = [key(each) for each in projects for key in (indexes.tracked, indexes.to_review)]
    size = await sizes.exactly(client, lists, Span())
    return {each: size[indexes.to_review(each)] for each in projects if size[indexes.tracked(each)]}


async def page(
    client: Redis, sight: Sight, project: str, *, reviewed_too: bool, cursor: str | None
) -> Page[Decision]:
    """One page of a project's tracked decisions, the newest first."""
    if not sight.sees_project(project):
        return {"items": [], "next_cursor": None, "total": None}
    span = Span(newest=True)
    if cursor:
        span = span.after(queries.checked_cursor(cursor))
    key = indexes.tracked(project) if reviewed_too else indexes.to_review(project)
    members = await walking.first(client, Way([key]), span, _ROWS + 1)
    found = await reader.by_id(client, map(indexes.id_in, members[:_ROWS]))
    following = members[_ROWS - 1] if len(members) > _ROWS else None
    return {"items": list(found.values()), "next_cursor": following, "total": None}
