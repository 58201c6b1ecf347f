"""Serves static files under a path with a hash of their content, so browsers can cache them."""

import hashlib
from pathlib import Path
from typing import Any

from fastapi import Response
from fastapi.staticfiles import StaticFiles

_FOLDER = Path(__file__).with_name("static")
_CONTENT = b"".join(each.read_bytes() for each in sorted(_FOLDER.rglob("*.*")))
ROOT = f"/static/{hashlib.sha256(_CONTENT).hexdigest()[:8]}"


class Assets(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=_FOLDER)

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "max-age=31536000, immutable"
        return response
