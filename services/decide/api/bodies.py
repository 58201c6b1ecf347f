"""Refuses a body past the limit before reading it, and reads any API body as JSON."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from decide.api.problems import problem
from decide.domain import limits
from decide.domain.errors import TooLarge


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            await self._app(scope, receive, send)
            return
        headers = dict(scope["headers"])
        body, size, more = b"", int(headers.get(b"content-length", 0)), True
        while more and size <= limits.BODY_BYTES:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            size, more = max(size, len(body)), message.get("more_body", False)
        if size > limits.BODY_BYTES:
            refusal = TooLarge("The request body is larger than the limit of 1 MiB.")
            await problem(refusal)(scope, receive, send)
            return
        if scope["path"].startswith("/v1/"):
            # `curl -d` calls its JSON a form. No cookie works here, so no other site can use this.
            scope["headers"] = [*(headers | {b"content-type": b"application/json"}).items()]
        scope["body"] = body
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)
