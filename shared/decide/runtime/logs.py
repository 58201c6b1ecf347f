"""Structured logs on stderr: JSON lines, or aligned text on a terminal."""

import contextlib
import sys
from typing import Any

import structlog
from structlog.contextvars import get_contextvars
from structlog.typing import EventDict, Processor

from decide.domain.masking import masked
from decide.domain.text import printable

_fields: dict[str, str] = {}
"""Added to every line. A forked process changes them for the loggers that it has inherited."""


def _sanitize(_logger: Any, _level: str, entry: EventDict) -> EventDict:
    """Masks secrets and escapes control characters in a log entry."""
    for name in entry.keys() & {"event", "error", "exception"}:  # These can quote users' text.
        entry[name] = masked(str(entry[name]))
    return {name: printable(v) if isinstance(v, str) else v for name, v in entry.items()}


class _Stderr(structlog.WriteLogger):
    """Ignores write errors, so that a full disk loses log lines but stops no process."""

    def msg(self, message: str) -> None:
        with contextlib.suppress(OSError):
            super().msg(message)

    debug = info = warning = error = critical = exception = msg


def configure(role: str, level: str) -> None:
    _fields["role"] = role
    # Tracebacks are plain: the rich ones print local variables, and those hold secrets.
    renderer: Processor = structlog.processors.JSONRenderer(ensure_ascii=False)
    if sys.stderr.isatty():
        plain = structlog.dev.plain_traceback
        renderer = structlog.dev.ConsoleRenderer(exception_formatter=plain, pad_event_to=12)
    structlog.configure(
        processors=[
            lambda _logger, _level, entry: {**entry, **_fields, **get_contextvars()},
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            _sanitize,
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Stderr(sys.stderr),
        cache_logger_on_first_use=True,
    )
