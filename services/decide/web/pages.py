"""Renders the Jinja templates, and turns a route's exception into an error page."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlencode

import structlog
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from decide.api.problems import EXPECTED, as_refusal
from decide.domain import json_values, text, times
from decide.domain.errors import DecideError, Unauthenticated
from decide.domain.model import names, previews
from decide.domain.views import calls, markup, policies, sessions, standing_rules
from decide.domain.views.record import decision_json
from decide.store.access.answer_links import LinkExpired
from decide.web import advice, assets, diff_view, forms, value_fields

log = structlog.get_logger()

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; manifest-src 'self'; form-action 'self'; frame-ancestors 'none'; "
        "base-uri 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _sanitize(value: Any) -> Any:
    """What a template prints for a value: nothing for None, and text with no control codes."""
    if value is None:
        return ""
    if isinstance(value, str) and not isinstance(value, Markup):
        return text.printable(value)
    return value


_TEMPLATES = Environment(
    loader=PackageLoader("decide.web"),
    autoescape=True,
    finalize=_sanitize,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "advice": advice.for_a_page,
    "dated": lambda moment: times.iso(moment)[:16].replace("T", " ") + " UTC",
    "markdown": markup.markdown,
    "direction": markup.direction,
    "diff": markup.diff,
    "marked": markup.marked,
    "visible": text.visible,
    "revealed": text.revealed,
    "isolated": markup.with_code_isolated,
    "last_part": text.last_part,
    "json": json_values.written,
    "iso": times.iso,
    "epoch": times.epoch,
    "age": times.age,
    "clock": lambda stamp: stamp[11:16],  # HH:MM of an ISO timestamp.
    "bucket": lambda row: times.up_to(row["up_to_seconds"]),
    "shorten": text.shorten,
    "counted": text.counted,
}
_TEMPLATES.globals |= {
    "previews": previews,
    "calls": calls,
    "lay_out_diff": diff_view.lay_out,
    "session_name": names.session,
    "state_in_words": sessions.state_in_words,
    "policies": policies,
    "as_record": decision_json,
    "standing_rules": standing_rules,
    "fields_of": forms.fields_of,
    "native_attributes": value_fields.native_attributes,
    "static": assets.ROOT,
    "once": lambda: secrets.token_hex(16),  # A form's idempotency key.
}


async def render_template(template: str, /, **values: Any) -> str:
    # In a thread, so that a long context holds up no other request.
    return await asyncio.to_thread(
        _TEMPLATES.get_template(template).render, {"me": None, "now": time.time(), **values}
    )


async def page(template: str, status: int = 200, /, **values: Any) -> Response:
    return HTMLResponse(await render_template(template, **values), status, HEADERS)


async def refusal_page(error: DecideError) -> Response:
    """Renders an error page. For an expired answer link, it also links to the question."""
    decision_id = error.decision_id if isinstance(error, LinkExpired) else None
    return await page("refusal.html", error.status, problem=str(error), decision_id=decision_id)


def redirect(path: str) -> Response:
    return RedirectResponse(path, 303, HEADERS)


class _PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def handler(request: Request) -> Response:
            try:
                return await handle(request)
            except Exception as error:
                if not isinstance(error, EXPECTED):
                    log.exception("internal error")
                if isinstance(error, Unauthenticated) and request.method == "GET":
                    here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
                    return redirect(f"/signin?{urlencode({'next': here})}")
                return await refusal_page(as_refusal(error))

        return handler


def page_router() -> APIRouter:
    return APIRouter(route_class=_PageRoute, include_in_schema=False)
