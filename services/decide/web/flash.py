"""Flash messages: what a form did, carried in a cookie to the page that it redirects to.

The cookie is signed with a secret of the sign-in, so nobody else can put words on a person's page.
"""

from typing import Any

from fastapi import Request, Response
from itsdangerous import BadData, URLSafeSerializer

_COOKIE = "decide-flash"
_LASTS = 60


def attach(response: Response, path: str, secret: str, shown: dict[str, Any]) -> None:
    """Browsers drop a cookie of over 4 KB, so keep `shown` short."""
    value = URLSafeSerializer(secret, _COOKIE).dumps(shown)
    response.set_cookie(_COOKIE, value, _LASTS, path=path, httponly=True, samesite="lax")


def read(request: Request, secret: str) -> dict[str, Any]:
    try:
        return dict(URLSafeSerializer(secret, _COOKIE).loads(request.cookies.get(_COOKIE, "")))
    except BadData:
        return {}


def clear(response: Response, path: str) -> None:
    response.delete_cookie(_COOKIE, path)
