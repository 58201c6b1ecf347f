"""Client operations that upload a file for a question, and download one."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from decide.client import place
from decide.client.steps import Steps
from decide.client.transport import Call
from decide.domain import limits
from decide.domain.errors import BadInput
from decide.settings import home

if TYPE_CHECKING:
    from collections.abc import Sequence

    from decide.domain.views import record_parts, schemas

FileName = str | os.PathLike[str]


def is_a_secret(path: Path, root: str | None) -> bool:
    """Whether the file, or what it links to, is of a kind that holds credentials, like `.env`."""
    from decide.domain.tool_calls import paths

    workspace = paths.Workspace.of(root, root or os.devnull, os.path.realpath(Path.home()))
    real = Path(os.path.realpath(path))
    is_listed = any(paths.is_secret(str(each), workspace) for each in (path.absolute(), real))
    return is_listed or real.is_relative_to(home.folder().resolve())


def _checked(name: FileName) -> Path:
    path = Path(name).expanduser()
    if not os.access(path, os.R_OK) or not path.is_file():
        raise BadInput(f"{name} cannot be attached: it is not a file that you can read.")
    if not path.stat().st_size:
        raise BadInput(f"{name} cannot be attached: it is empty.")
    if path.stat().st_size > limits.ATTACHMENT_BYTES:
        raise BadInput(f"{name} is too large. {limits.ATTACHMENT_TOO_LARGE}")
    if is_a_secret(path, place.for_tool_call().get("root")):
        raise BadInput(f"{name} cannot be attached: such files hold credentials.")
    return path


def upload(files: Sequence[FileName]) -> Steps[list[schemas.UploadJson]]:
    """Uploads files, so that a question can name their IDs in `attachments`."""
    if len(files) > limits.ATTACHMENTS:
        raise BadInput(f"A question takes {limits.ATTACHMENTS} attachments at most.")
    uploads = []
    for path in list(map(_checked, files)):
        content = yield path.read_bytes
        uploads.append((yield Call("POST", "/v1/attachments", {"name": path.name}, content)))
    return uploads


def download(attachment: record_parts.AttachmentJson) -> Steps[bytes]:
    """The content of one of a record's `attachments`."""
    return bytes((yield Call("GET", attachment["url"], wants_bytes=True)))
