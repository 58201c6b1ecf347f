"""Calls the three routes of a decision's life directly, past the framework's routing and binding.

That machinery costs more than the routes themselves. Anything unusual, a malformed body included,
takes the ordinary way, so the routes behave and are documented as all others.
"""

import re
from collections.abc import Awaitable, Callable
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from pydantic_core import from_json
from starlette.types import Receive, Scope, Send

from decide.api import problems
from decide.api.context import Call, authenticated
from decide.api.routes import decisions
from decide.domain.errors import DecideError
from decide.domain.model.commands import Reply
from decide.store.server.connection import OUTAGES

_PATH = re.compile(r"/v1/decisions(?:/([\w-]+)(/resolve)?)?")
_WAIT = re.compile(rb"(?:comments=(\d{1,3})&)?wait=(\d{1,6}(?:\.\d{1,6})?)")

log = structlog.get_logger()

Handler = Callable[[Call], Awaitable[Response]]


class FastLane:
    """Stands behind `BodyLimit`, which has read the body into the scope."""

    def __init__(self, app: FastAPI) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            handler = _handler(scope) if scope["type"] == "http" else None
        except (ValueError, DecideError):
            handler = None
        if handler is None:
            await self._app(scope, receive, send)
            return
        scope["app"] = self._app
        request = Request(scope, receive)
        try:
            response = await handler(await authenticated(request))
        except Exception as error:
            if not isinstance(error, (DecideError, *OUTAGES)):
                log.exception("internal error")
            response = await problems.handle(request, error)
        await response(scope, receive, send)


def _handler(scope: Scope) -> Handler | None:
    if not (path := _PATH.fullmatch(scope["path"])):
        return None
    name, resolving = path.groups()
    if scope["method"] == "GET" and name and not resolving:
        if query := _WAIT.fullmatch(scope["query_string"]):
            more: dict[str, Any] = {"comments": int(query[1])} if query[1] else {}
            return lambda call: decisions.show(call, name, float(query[2]), **more)
    elif scope["method"] == "POST" and isinstance(body := from_json(scope["body"]), dict):
        if resolving:
            answer = Reply.model_validate(body)
            return lambda call: decisions.resolve(call, name, answer)
        if not name:
            return lambda call: decisions.ask(
                call, body, call.request.headers.get("idempotency-key")
            )
    return None
