"""Records what happens in one attempt to send through apprise, the notification library.

apprise reports neither whom it reached nor `Retry-After`. So this replaces its plugins'
`is_delivered`, which they call before each recipient, and wraps `requests`, with which they post.
Neither is a public interface of apprise, so pyproject.toml caps its version.
"""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from email.utils import parsedate_to_datetime
from typing import Any

import requests
from requests.adapters import HTTPAdapter

from decide.domain.stored import digest

_TOO_MANY_REQUESTS = 429
_WORTH_ANOTHER_TRY = (408, 409, 425, _TOO_MANY_REQUESTS)


class Attempt:
    def __init__(self, reached: Collection[str], refused: Collection[str]) -> None:
        """Recipients are known by a digest, since a topic or a phone number is a secret."""
        self.reached = set(reached)
        self.refused = set(refused)
        self.statuses: list[int] = []
        """The HTTP status of each request that failed."""
        self.retry_after: float | None = None
        self.abandoned = False
        """Whether it has timed out. It then sends to nobody else, since a retry will."""
        self._current = ""
        self._tried: set[str] = set()

    @property
    def failed_permanently(self) -> bool:
        """Whether every recipient who was not reached has refused for good."""
        statuses_are_final = bool(self.statuses) and all(map(is_final, self.statuses))
        return statuses_are_final and self._tried <= self.reached | self.refused

    def is_delivered(self, key: object, per_message: bool = False) -> bool:
        """apprise's hook: returning True makes it skip the recipient `key`."""
        if self.abandoned:
            return True
        if type(key) is object:  # apprise's own mark for the message as a whole.
            return False
        self._current = digest(repr(key))[:12]
        self._tried.add(self._current)
        return self._current in self.reached | self.refused

    def mark_delivered(self, key: object, per_message: bool = False) -> None:
        if type(key) is not object:
            self.reached.add(digest(repr(key))[:12])

    def note(self, reply: requests.Response) -> None:
        if reply.ok:
            return
        self.statuses.append(reply.status_code)
        if is_final(reply.status_code) and self._current:
            self.refused.add(self._current)
        self.retry_after = retry_after(reply.headers.get("Retry-After")) or _retry_after_in_body(
            reply
        )


def is_final(status: int) -> bool:
    """Whether the same request would get the same refusal again."""
    return 400 <= status < 500 and status not in _WORTH_ANOTHER_TRY


def retry_after(header: str | None) -> float | None:
    """The seconds that a `Retry-After` header asks for. It holds a number or a date."""
    try:
        return float(header or "")
    except ValueError:
        try:
            return parsedate_to_datetime(header or "").timestamp() - time.time()
        except ValueError:
            return None


def _retry_after_in_body(reply: requests.Response) -> float | None:
    """Telegram and Discord say how long to wait in their JSON."""
    try:
        said = reply.json()
        return float(said.get("parameters", said)["retry_after"])
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


_current: ContextVar[Attempt | None] = ContextVar("attempt", default=None)


class _RequestsPatch:
    """Wraps `HTTPAdapter.send` for as long as any attempt is under way.

    Plugins call `requests.post`, so there is no session to give a hook to. A request that is no
    part of an attempt passes through unchanged.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._original = HTTPAdapter.send

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._original = HTTPAdapter.send
                HTTPAdapter.send = _wrap_send(self._original)  # type: ignore[method-assign]
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                HTTPAdapter.send = self._original  # type: ignore[method-assign]


def _wrap_send(send: Callable[..., requests.Response]) -> Callable[..., requests.Response]:
    def watched_send(*args: Any, **options: Any) -> requests.Response:
        attempt = _current.get()
        if attempt is None:
            return send(*args, **options)
        if attempt.abandoned:
            raise requests.RequestException("timed out")
        if _TOO_MANY_REQUESTS not in attempt.statuses:
            reply = send(*args, **options)
            attempt.note(reply)
            if reply.status_code != _TOO_MANY_REQUESTS:
                return reply
        # Some plugins would sleep and try again, and others would go on to the next recipient.
        raise requests.RequestException("rate limited")

    return watched_send


_requests_patch = _RequestsPatch()


@contextmanager
def watching(plugin: Any, attempt: Attempt) -> Iterator[None]:
    """Notes in `attempt` what the plugin sends from this thread, and what it gets back."""
    plugin.is_delivered = attempt.is_delivered
    plugin.mark_delivered = attempt.mark_delivered
    token = _current.set(attempt)
    try:
        with _requests_patch:
            yield
    finally:
        _current.reset(token)
