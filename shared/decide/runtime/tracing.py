"""OpenTelemetry spans. They hold IDs and no text of a user's.

A decision stores the W3C `traceparent` of the span in which it was asked. Each process records its
own steps under that, so that the trace runs on across the streams and for as long as it takes.
"""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import structlog

from decide.settings import extras

_TRACEPARENT = re.compile(r"00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}")
_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")

_tracer: Any = None


class _ExporterLog(logging.Handler):
    """Passes on OpenTelemetry's warnings as lines of this process's own log."""

    def emit(self, record: logging.LogRecord) -> None:
        structlog.get_logger().warning("traces may be lost", error=record.getMessage())


def configure(role: str, cleanup: ExitStack) -> None:
    """Exports until `cleanup`, if an endpoint is set. OpenTelemetry reads its other variables."""
    global _tracer
    if not any(map(os.environ.get, _ENDPOINTS)):
        return
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        command = extras.install_command("otel")
        structlog.get_logger().warning(f"no traces are sent until you run: {command}")
        return
    logging.getLogger("opentelemetry").addHandler(_ExporterLog())
    name = os.environ.get("OTEL_SERVICE_NAME") or "decide"
    provider = TracerProvider(resource=Resource.create({"service.name": name, "decide.role": role}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), schedule_delay_millis=1000))
    cleanup.callback(provider.shutdown)  # A forked process runs no exit handlers.
    _tracer = provider.get_tracer("decide")


def log_fields(traceparent: str | None) -> dict[str, str]:
    return {"trace_id": traceparent.split("-")[1]} if traceparent else {}


def _start(name: str, parent: str | None, started_at: float | None = None) -> Any:
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    context = TraceContextTextMapPropagator().extract({"traceparent": parent or ""})
    start_time = started_at and int(started_at * 1e9)
    return _tracer.start_span(name, context, start_time=start_time)


@contextmanager
def asking(sent: object) -> Iterator[str | None]:
    """A span around a new question, under the sender's own if they sent a valid `traceparent`.

    It yields the `traceparent` to store. With no exporter that is the sender's, for the logs.
    """
    parent = sent if isinstance(sent, str) and _TRACEPARENT.fullmatch(sent) else None
    if _tracer is None:
        yield parent
        return
    span = _start("decide ask", parent)
    ids = span.get_span_context()
    try:
        yield (
            f"00-{ids.trace_id:032x}-{ids.span_id:016x}-{ids.trace_flags:02x}"
            if ids.is_valid
            else parent
        )
    finally:
        span.end()


def record(
    name: str, traceparent: str | None, started_at: float, failed: bool = False, **ids: str
) -> None:
    """Records a step that has just ended, in a decision's trace."""
    if _tracer is None or traceparent is None:
        return
    from opentelemetry.trace import StatusCode

    span = _start(f"decide {name}", traceparent, started_at)
    span.set_attributes({f"decide.{key}": value for key, value in ids.items()})
    if failed:
        span.set_status(StatusCode.ERROR)
    span.end()
