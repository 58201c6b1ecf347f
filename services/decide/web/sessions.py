"""Signing a browser in and out, and who is behind a page's request."""

import hashlib
import hmac
from typing import Annotated, Any
from urllib.parse import urlsplit

from fastapi import Depends, Request, Response

from decide.api.context import Call, service_of
from decide.domain.errors import NotAllowed, Unauthenticated
from decide.store.access import answer_links, away, credentials, sign_ins
from decide.store.access.credentials import Credential
from decide.store.decisions import queries
from decide.web import forms
from decide.web.pages import page, page_router, redirect

router = page_router()


async def _cookie_name(request: Request) -> str:
    # Browsers share cookies between ports, so two services on one host need two names.
    secret = await answer_links.secret(service_of(request).redis)
    return f"decide-{hashlib.sha256(secret.encode()).hexdigest()[:8]}"


async def _form_token(request: Request) -> str:
    session = request.cookies.get(await _cookie_name(request), "")
    return hmac.new(session.encode(), b"csrf", "sha256").hexdigest()


def _must_come_from_here(request: Request) -> None:
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise NotAllowed("This form was sent from another site, so nothing was done.")


async def _signed_in(request: Request) -> Call:
    service, session = service_of(request), request.cookies.get(await _cookie_name(request), "")
    try:
        credential = await credentials.look_up(service.redis, session, ("session",))
    except Unauthenticated:
        raise Unauthenticated("You are not signed in. Run `decide open`.") from None
    if request.method == "POST":
        _must_come_from_here(request)
        sent = (await forms.fields(request)).get("csrf", "")
        if not hmac.compare_digest(sent.encode(), (await _form_token(request)).encode()):
            raise NotAllowed("This form is from another sign-in. Reload the page and try again.")
    actor = await credentials.identify(service.redis, credential, None, None)
    return Call(service, request, credential, actor)


Visitor = Annotated[Call, Depends(_signed_in)]


async def framed(call: Call, template: str, status: int = 200, **values: Any) -> Response:
    """A page with the bar of someone who is signed in."""
    return await page(
        template,
        status,
        me=call.actor,
        csrf=await _form_token(call.request),
        away=await away.is_on(call.redis, call.actor.name),
        pending_total=await queries.count_open(call.redis),
        path=call.request.url.path,
        **values,
    )


def _local(path: str) -> str:
    """The path, unless a browser would take it for the address of another site."""
    safe = path.startswith("/") and path[1:2] not in ("/", "\\") and path.isprintable()
    return path if safe else "/"


async def _start(request: Request, proof: Credential, then: str = "/") -> Response:
    service, response = service_of(request), redirect(_local(then))
    session, lasts = await sign_ins.start(service.redis, proof)
    public = urlsplit(service.public_url or "")
    behind_https_proxy = public.scheme == "https" and public.hostname == request.url.hostname
    secure = request.url.scheme == "https" or behind_https_proxy
    # Lax, so that a link in an e-mail opens signed in.
    name = await _cookie_name(request)
    response.set_cookie(name, session, lasts, secure=secure, httponly=True, samesite="lax")
    return response


@router.get("/signin")
async def how_to_sign_in(next: str = "/") -> Response:
    return await page("signin.html", invited=None, next=next, problem="")


@router.post("/signin")
async def sign_in_with_token(request: Request) -> Response:
    _must_come_from_here(request)
    given = await forms.fields(request)
    try:
        proof = await credentials.look_up(service_of(request).redis, given.get("token", "").strip())
        return await _start(request, proof, given.get("next", "/"))
    except NotAllowed as error:
        values = {"invited": None, "next": given.get("next", "/"), "problem": str(error)}
        return await page("signin.html", error.status, **values)


@router.get("/signin/{code}")
async def open_link(request: Request, code: str) -> Response:
    proof = await sign_ins.offered(service_of(request).redis, code)
    # An invitation travels by mail or chat, whose scanners would use it up.
    if proof.use == "invitation":
        return await page("signin.html", invited=proof.name)
    return await _start(request, proof)


@router.post("/signin/{code}")
async def accept_invitation(request: Request, code: str) -> Response:
    _must_come_from_here(request)
    return await _start(request, await sign_ins.offered(service_of(request).redis, code))


@router.post("/signout")
async def sign_out(call: Visitor) -> Response:
    await sign_ins.end(call.redis, call.credential)
    response = redirect("/signin")
    response.delete_cookie(await _cookie_name(call.request))
    return response


@router.post("/away")
async def switch_away(call: Visitor) -> Response:
    call.actor.must_be_person("switch away on or off")
    given = await forms.fields(call.request)
    await away.switch(call.redis, call.actor.name, given.get("away") == "on")
    return redirect(_local(given.get("next", "/")))
