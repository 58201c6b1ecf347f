"""Sends calls to the service over HTTP, sync or async, and raises its errors as exceptions."""

import contextlib
import http.client
import json
import os
import re
import sys
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from decide.client.identity import Identity, Target
from decide.client.results import Decision
from decide.domain import errors, limits
from decide.domain.errors import DecideError, Queued, TooLarge, Unreachable

if TYPE_CHECKING:
    import httpx

_CONNECT_TIMEOUT = 5.0

_Owner = tuple[str, int]
"""The URL and the process that a connection was made for. A forked child needs its own."""


class Call(NamedTuple):
    """One HTTP request to the service."""

    method: str
    path: str
    query: dict[str, Any] | None = None
    body: Any = None
    """A JSON value, or the bytes of a file."""
    wait: float = 0
    """Seconds for which the service may hold the request open (long polling)."""
    timeout: float = 30.0
    """Seconds to wait for the response, in addition to `wait`."""
    request_id: str | None = None
    """Sending a change again with the same ID gives its first reply, and changes nothing."""
    wants_bytes: bool = False
    """Whether a successful reply is a file, and not JSON."""


def new_request_id() -> str:
    return os.urandom(12).hex()


class Accepted(Queued):
    """The service queued a change (HTTP 202). Its outcome will appear under `command`."""

    command = ""


class _Transport:
    def __init__(self, identity: Identity) -> None:
        self._identity = identity
        self._target: Target | None = None

    def target(self) -> Target:
        if self._target is None or self._target.has_stopped():
            self._target = self._identity.target()
        return self._target

    def _unreachable(self, url: str, error: Exception) -> Unreachable:
        self._target = None  # A restarted service may have another address.
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        return Unreachable(
            f"Cannot reach the decide service at {url} ({cause}). Is it running? `decide up` "
            "starts a local one."
        )


def _encode_request(call: Call, target: Target) -> tuple[str, bytes | None, dict[str, str]]:
    query = {name: value for name, value in (call.query or {}).items() if value is not None}
    if call.wait:
        query["wait"] = round(call.wait, 3)
    path = call.path
    if query:
        path += "?" + urlencode(query, doseq=True, errors="replace")
    if call.method == "GET":
        return path, None, target.headers
    if isinstance(call.body, bytes):
        return path, call.body, target.headers | {"Content-Type": "application/octet-stream"}
    try:
        body = json.dumps(call.body or {}, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise errors.BadValue("Some of the text is not valid Unicode. Pass it as UTF-8.") from None
    except (TypeError, ValueError) as error:
        raise errors.BadValue(f"It cannot be sent as JSON: {error}.") from None
    if len(body) > limits.BODY_BYTES:
        raise TooLarge(f"The request has {len(body):,} bytes; the limit is 1 MiB.")
    # The service deduplicates by this ID, so a retry after a lost response is safe.
    request_id = call.request_id or new_request_id()
    extra = {"Content-Type": "application/json", "Decide-Request-Id": request_id}
    return path, body, target.headers | extra | _trace_header()


def _trace_header() -> dict[str, str]:
    """The caller's current span, if it uses OpenTelemetry, or else the one in TRACEPARENT."""
    carrier: dict[str, str] = {}
    if "opentelemetry.trace" in sys.modules:
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(carrier)
    traceparent = carrier.get("traceparent") or os.environ.get("TRACEPARENT", "")
    return {"traceparent": traceparent} if re.fullmatch(r"[0-9a-f-]{55}", traceparent) else {}


def _decode_response(call: Call, url: str, status: int, body: bytes) -> Any:
    if call.wants_bytes and status == 200:
        return body
    try:
        content = json.loads(body)
    except ValueError:
        content = None
    if status == 202 and content:
        accepted = Accepted(content["detail"])
        accepted.command = content["command"]
        raise accepted
    if status < 300 and content is not None:
        return content
    if isinstance(content, dict) and "code" in content and "detail" in content:
        record = Decision.from_json(content["decision"]) if content.get("decision") else None
        raise errors.named(content["code"])(content["detail"], record)
    kind = DecideError if status == 500 else Unreachable
    raise kind(f"{url} answered HTTP {status}, and not as a decide service does. Is it running?")


class Blocking(_Transport):
    """Sends calls with the standard library, and keeps its connections alive between them."""

    def __init__(self, identity: Identity) -> None:
        super().__init__(identity)
        self._idle: list[tuple[_Owner, http.client.HTTPConnection]] = []

    def send(self, call: Call) -> Any:
        target = self.target()
        path, body, headers = _encode_request(call, target)
        owner = (target.url, os.getpid())
        # The service may have closed an idle connection, so the second try makes a new one.
        for last_try in (False, True):
            kept = None if last_try else self._take_idle(owner)
            connection = kept or _new_connection(target.url, min(call.timeout, _CONNECT_TIMEOUT))
            try:
                if connection.sock is None:
                    connection.connect()
                connection.sock.settimeout(call.wait + call.timeout)
                connection.request(call.method, urlsplit(target.url).path + path, body, headers)
                response = connection.getresponse()
                status = response.status
                content = response.read()
                break
            except BaseException as error:
                connection.close()
                if not isinstance(error, OSError | http.client.HTTPException):
                    raise
                if last_try or isinstance(error, TimeoutError):
                    raise self._unreachable(target.url, error) from None
        if connection.sock:
            self._idle.append((owner, connection))
        return _decode_response(call, target.url, status, content)

    def _take_idle(self, owner: _Owner | None) -> http.client.HTTPConnection | None:
        """Pops a pooled connection for this URL and process, closing others until it finds one."""
        with contextlib.suppress(IndexError):  # Another thread may take the last one at any time.
            while True:
                made_for, connection = self._idle.pop()
                if made_for == owner:
                    return connection
                connection.close()
        return None

    def close(self) -> None:
        self._take_idle(owner=None)  # No connection matches, so all are closed.


def _new_connection(url: str, timeout: float) -> http.client.HTTPConnection:
    parts = urlsplit(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    return kind(parts.netloc.rpartition("@")[2], timeout=timeout)


class Awaitable(_Transport):
    """Sends calls with httpx, which is imported at the first call."""

    _http: "httpx.AsyncClient | None" = None

    async def send(self, call: Call) -> Any:
        import ssl

        import httpx

        target = self.target()
        path, body, headers = _encode_request(call, target)
        if self._http is None:
            # As the blocking transport: the system's certificates, and no proxy.
            trust = ssl.create_default_context()
            unlimited = httpx.Limits(max_connections=None, max_keepalive_connections=20)
            self._http = httpx.AsyncClient(verify=trust, trust_env=False, limits=unlimited)
        timeout = httpx.Timeout(
            call.wait + call.timeout, connect=min(call.timeout, _CONNECT_TIMEOUT)
        )
        for last_try in (False, True):
            try:
                response = await self._http.request(
                    call.method, target.url + path, content=body, headers=headers, timeout=timeout
                )
                break
            except httpx.TransportError as error:
                if last_try or isinstance(error, httpx.TimeoutException):
                    raise self._unreachable(target.url, error) from None
        return _decode_response(call, target.url, response.status_code, response.content)

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()
            self._http = None
