"""Routes that upload a file for a question, and download it."""

from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Response

from decide.api.context import Caller, reply
from decide.domain.handlers.requests import Ask
from decide.domain.model.decision import Decision
from decide.domain.views.schemas import UploadJson
from decide.store.archive import attachments

router = APIRouter(prefix="/v1", tags=["attachments"])

_BYTES = "application/octet-stream"
_A_FILE: dict[str, Any] = {"content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}


@router.post(
    "/attachments",
    status_code=201,
    response_model=UploadJson,
    openapi_extra={"requestBody": _A_FILE},
)
async def upload(call: Caller, name: str) -> Response:
    """Stores the body as a file. A question then names its `id` in `attachments`."""
    call.must_have_the_role(Ask)
    attachment = await attachments.upload(call.actor, name, await call.request.body())
    return reply(attachment.model_dump(), 201)


@router.get(
    "/decisions/{decision_id}/attachments/{attachment_id}",
    response_class=Response,
    responses={200: _A_FILE},
)
async def download(call: Caller, decision_id: str, attachment_id: str) -> Response:
    """An attached file, for anyone who may see its decision."""
    return await file_response(await call.find(decision_id), attachment_id)


async def file_response(decision: Decision, attachment_id: str) -> Response:
    """A browser shows an image, and saves anything else. It runs nothing, whatever the file is."""
    attachment, content = await attachments.of_decision(decision, attachment_id)
    disposition = "inline" if attachment.is_image else "attachment"
    headers = {
        "Content-Disposition": f"{disposition}; filename*=UTF-8''{quote(attachment.name, safe='')}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
    return Response(content, 200, headers, attachment.type if attachment.is_image else _BYTES)
