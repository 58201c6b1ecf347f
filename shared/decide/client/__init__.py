"""The Python client. Keep its imports light, since the CLI loads it at every start."""

from decide.client.clients import AsyncClient, Client, decide, decide_async
from decide.client.results import Approval, Decision, Rows
from decide.domain.errors import (
    BadInput,
    Cancelled,
    Conflict,
    DecideError,
    NoAnswer,
    NotAllowed,
    NotFound,
    Queued,
    Unreachable,
)

__all__ = [
    "Approval",
    "AsyncClient",
    "BadInput",
    "Cancelled",
    "Client",
    "Conflict",
    "DecideError",
    "Decision",
    "NoAnswer",
    "NotAllowed",
    "NotFound",
    "Queued",
    "Rows",
    "Unreachable",
    "decide",
    "decide_async",
]
