"""Calls the three routes of a decision's life directly, past the framework's routing and binding.

That machinery would add about half to the API's processor time for each decision. Anything unusual,
such as a malformed body or another query parameter, takes the ordinary way. Tests run both.
"""

import re
from collections.abc import Awaitable, Callable

import structlog
from fastapi import FastAPI, Request, Response
from pydantic_core import from_json
from starlette.types import Message, Receive, Scope, Send

from decide.api import problems
from decide.api.context import ApiCall, authenticated
from decide.api.routes import decisions
from decide.domain import limits
from decide.domain.errors import DecideError
from decide.domain.model.bodies import Resolution

_PATH = re.compile(r"/v1/decisions(?:/([\w-]+)(/resolve)?)?")
_WAIT = re.compile(rb"(?:comments=(\d{1,3})&)?wait=(\d{1,6}(?:\.\d{1,6})?)")

log = structlog.get_logger()

Handler = Callable[[ApiCall], Awaitable[Response]]


class FastLane:
    def __init__(self, app: FastAPI) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = _PATH.fullmatch(scope["path"]) if scope["type"] == "http" else None
        if path is None:
            await self._app(scope, receive, send)
            return
        scope["app"] = self._app
        request = Request(scope, receive)
        body = None
        try:
            if request.method == "POST":
                body = await request.body()
            handler = _handler(scope, path[1], resolving=bool(path[2]), body=body)
            response = await handler(await authenticated(request)) if handler else None
        except Exception as error:
            if not isinstance(error, problems.EXPECTED):
                log.exception("internal error")
            response = await problems.handle(request, error)
        if response:
            await response(scope, receive, send)
        else:
            await self._app(scope, receive if body is None else _replaying(body, receive), send)


def _replaying(body: bytes, receive: Receive) -> Receive:
    """Gives the framework a body that has already been read."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _handler(
    scope: Scope, name: str | None, *, resolving: bool, body: bytes | None
) -> Handler | None:
    """The route to call for an everyday request, or None if the framework has to look at it."""
    if scope["method"] == "GET" and name and not resolving:
        if not (query := _WAIT.fullmatch(scope["query_string"])):
            return None
        comments = int(query[1]) if query[1] else limits.COMMENTS
        return lambda call: decisions.show(call, name, float(query[2]), comments)
    if body is None or scope["query_string"]:
        return None
    try:
        fields = from_json(body)
        answer = Resolution.model_validate(fields) if resolving else None
    except (ValueError, DecideError):
        return None
    if name and answer:
        return lambda call: decisions.resolve(call, name, answer)
    if not name and isinstance(fields, dict):
        return lambda call: decisions.ask(call, fields, call.request.headers.get("idempotency-key"))
    return None
