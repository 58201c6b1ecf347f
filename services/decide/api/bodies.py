"""Middleware that limits a request body's size, and treats API bodies but uploads as JSON."""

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
        self._limited_upload = RequestBodyLimitMiddleware(app, limits.ATTACHMENT_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            await self._app(scope, receive, send)
            return
        headers = MutableHeaders(scope=scope)
        # Starlette's limit works for a streamed body. But if Content-Length is too large, it
        # replies in plain text, and only after the route has run. So that is checked here.
        size = int(headers.get("content-length", 0))
        if scope["path"] == "/v1/attachments":
            too_large = problem(TooLarge(limits.ATTACHMENT_TOO_LARGE))
            app = too_large if size > limits.ATTACHMENT_BYTES else self._limited_upload
            await app(scope, receive, send)
            return
        if size > limits.BODY_BYTES:
            await problem(TooLarge(BODY_TOO_LARGE))(scope, receive, send)
            return
        if scope["path"].startswith("/v1/"):
            # `curl -d` labels JSON as a form. The API takes no cookies, so this allows no CSRF.
            headers["content-type"] = "application/json"
        await self._limited(scope, receive, send)
