"""Turns every error into an RFC 9457 problem response."""

import json
from http import HTTPStatus
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from decide.api.context import reply
from decide.domain.errors import BadInput, DecideError, NotFound, TooLarge, Unreachable
from decide.domain.validation import explain
from decide.domain.views.schemas import ProblemJson, QueuedJson
from decide.store.queues.gateway import StillQueued
from decide.store.server import own_files
from decide.store.server.connection import OUTAGES, is_out_of_room, lasting_cause

BODY_TOO_LARGE = "The request body is larger than the limit of 1 MiB."
EXPECTED = (DecideError, RequestValidationError, HTTPException, ClientDisconnect, *OUTAGES)
"""The errors that are no fault in our code, and so are logged with no traceback."""
MEDIA_TYPE = "application/problem+json"
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    span: {
        "description": "A problem (RFC 9457)",
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemJson"}}},
    }
    for span in ("4XX", "5XX")
}
DOCUMENTED["default"] = {"model": ProblemJson}
MAY_QUEUE: dict[int | str, dict[str, Any]] = {
    202: {"model": QueuedJson, "description": "Stored, but not yet applied"}
}

log = structlog.get_logger()


def as_refusal(error: Exception) -> DecideError:
    """Any error as one that a user can be shown."""
    if isinstance(error, DecideError):
        return error
    if isinstance(error, ClientDisconnect):
        return BadInput("The connection closed before the whole body had arrived.")
    if isinstance(error, RequestValidationError):
        if any(detail["type"] == "json_invalid" for detail in error.errors()):
            return BadInput("The body is not valid JSON.")
        if any(
            tuple(detail["loc"]) == ("body",) and detail["type"] == "missing"
            for detail in error.errors()
        ):
            return BadInput("The body is empty. Send a JSON object.")
        return BadInput(explain(error.errors()))
    if isinstance(error, HTTPException):
        if error.status_code == 400:
            return BadInput("The body is not valid JSON in UTF-8.")
        if error.status_code == 413:
            return TooLarge(BODY_TOO_LARGE)
        kind = NotFound if error.status_code == 404 else BadInput
        return kind(f"{error.detail}.")
    if isinstance(error, OUTAGES):
        log.warning("Redis is not available", error=str(error)[:300])
        if full_disk := own_files.full_disk():
            return Unreachable(full_disk)
        if is_out_of_room(error):
            return Unreachable(
                "Redis is out of memory or disk, so it cannot store this. Try later."
            )
        if cause := lasting_cause(error):
            return DecideError(
                f"Redis refused a command, and an operator has to mend that: {cause}"
            )
        return Unreachable("The service cannot use Redis just now. Try again; repeating is safe.")
    return DecideError("The service hit an internal error. Its log has the details.")


def problem(error: DecideError, status: int | None = None, headers: Any = None) -> Response:
    status = status or error.status
    body: ProblemJson = {
        "type": f"urn:decide:problem:{error.code}",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": str(error),
        "code": error.code,
    }
    if error.decision:
        body["decision"] = error.decision
    default_headers = {
        401: {"WWW-Authenticate": "Bearer"},
        429: {"Retry-After": "5"},
        503: {"Retry-After": "1"},
    }
    return Response(json.dumps(body), status, headers or default_headers.get(status), MEDIA_TYPE)


async def handle(_request: Request, error: Exception) -> Response:
    if isinstance(error, StillQueued):
        queued = {"status": "queued", "command": error.command_id, "detail": str(error)}
        return reply(queued, 202, {"Location": f"/v1/commands/{error.command_id}"})
    if isinstance(error, HTTPException):
        return problem(as_refusal(error), error.status_code, error.headers)
    return problem(as_refusal(error))


def install(app: FastAPI) -> None:
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, handle)
