"""Adds the pages and their assets to the service."""

from fastapi import FastAPI, Request, Response

from decide.api import problems
from decide.domain.errors import NotFound
from decide.web import (
    agents,
    answer_links,
    asking,
    assets,
    batch,
    history,
    inbox,
    live,
    ops,
    pages,
    pane_forms,
    people,
    rules,
    sessions,
    sso,
    tracked,
)


async def _no_such_page(request: Request, error: Exception) -> Response:
    """Answers a browser with a page, and any other caller as the API does."""
    if "text/html" not in request.headers.get("accept", ""):
        return await problems.handle(request, error)
    return await pages.refusal_page(NotFound("There is no page at this address."))


def install(app: FastAPI) -> None:
    for module in (
        sessions,
        sso,
        inbox,
        live,
        pane_forms,
        batch,
        agents,
        asking,
        rules,
        history,
        tracked,
        people,
        ops,
        answer_links,
    ):
        app.include_router(module.router)
    app.mount(assets.ROOT, assets.Assets())
    for status in (404, 405):
        app.add_exception_handler(status, _no_such_page)
