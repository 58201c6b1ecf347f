"""Limits the size of a request's body, and has any API body read as JSON."""

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from decide.api.problems import BODY_TOO_LARGE, problem
from decide.domain import limits
from decide.domain.errors import TooLarge


class Bodies:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._limited = RequestBodyLimitMiddleware(app, limits.BODY_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            await self._app(scope, receive, send)
            return
        headers = MutableHeaders(scope=scope)
        # Starlette counts the bytes as they are read, and our handler words its refusal. But to a
        # declared length it replies in plain text, and only after the route has run.
        if int(headers.get("content-length", 0)) > limits.BODY_BYTES:
            await problem(TooLarge(BODY_TOO_LARGE))(scope, receive, send)
            return
        if scope["path"].startswith("/v1/"):
            # `curl -d` calls its JSON a form. No cookie works here, so no other site can use this.
            headers["content-type"] = "application/json"
        await self._limited(scope, receive, send)
