"""Signs browsers in and out, authenticates their requests, and protects forms against CSRF."""

import hashlib
import hmac
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlsplit

from fastapi import Depends, Request, Response
from starlette.background import BackgroundTask

from decide.api.context import ApiCall, service_of
from decide.domain.errors import BadInput, DecideError, NotAllowed, Overloaded, Unauthenticated
from decide.domain.limits import DAY
from decide.store.access import answer_links, away, credentials, sign_ins, visits
from decide.store.decisions import inbox_views
from decide.web import flash, forms, links_by_mail
from decide.web.pages import page, page_router, redirect

router = page_router()


async def cookie_name(request: Request) -> str:
    # Browsers share cookies between ports, so two services on one host need two names.
    secret = await answer_links.secret(service_of(request).redis)
    return f"decide-{hashlib.sha256(secret.encode()).hexdigest()[:8]}"


async def csrf_token(request: Request) -> str:
    session = request.cookies.get(await cookie_name(request), "")
    return hmac.new(session.encode(), b"csrf", "sha256").hexdigest()


def _must_be_same_origin(request: Request) -> None:
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise NotAllowed("This form was sent from another site, so nothing was done.")


async def signed_in(request: Request) -> ApiCall:
    service = service_of(request)
    session = request.cookies.get(await cookie_name(request), "")
    try:
        credential = await credentials.look_up(service.redis, session, ("session",))
    except Unauthenticated:
        raise Unauthenticated(
            "You are no longer signed in. Load the page again to sign in."
        ) from None
    if request.method == "POST":
        _must_be_same_origin(request)
        sent = (await forms.read_fields(request)).get("csrf", "")
        if not hmac.compare_digest(sent.encode(), (await csrf_token(request)).encode()):
            raise NotAllowed("This form is from another sign-in. Reload the page and try again.")
    settings = await service.callers.roster_cache.current()
    if not settings.still_reaches(credential.name, credential.channel_fingerprint):
        raise Unauthenticated("The address to which your link was sent has changed. Sign in again.")
    actor = credentials.identify(settings.team, credential, None, None, "inbox")
    await visits.note_use(service.redis, credential, request.headers.get("user-agent", ""))
    return ApiCall(service, request, credential, actor)


Visitor = Annotated[ApiCall, Depends(signed_in)]


async def top_bar_values(call: ApiCall) -> dict[str, Any]:
    """What the bar at the top of each page shows. A viewer is shown the count of all questions."""
    if call.actor.is_person:
        count = await inbox_views.count_mine(call.redis, call.visibility)
    else:
        count = await inbox_views.count_all(call.redis, call.visibility)
    return {"me": call.actor, "count": count, "away": await away.is_on(call.redis, call.actor.name)}


async def full_page(call: ApiCall, template: str, status: int = 200, /, **values: Any) -> Response:
    """Renders a page for a signed-in visitor, with the top bar and a CSRF token."""
    csrf = await csrf_token(call.request)
    path = call.request.url.path
    flashed = flash.read(call.request, csrf)
    response = await page(
        template,
        status,
        csrf=csrf,
        path=path,
        flashed=flashed,
        **await top_bar_values(call),
        **values,
    )
    if flashed:
        flash.clear(response, path)
    return response


async def redirect_with(call: ApiCall, address: str, **shown: Any) -> Response:
    """Redirects after a form, so that a reload repeats nothing. The page gets `shown`, once."""
    response = redirect(address)
    flash.attach(response, urlsplit(address).path, await csrf_token(call.request), shown)
    return response


def _safe_redirect_path(path: str) -> str:
    """Returns the path, or "/" if it could lead to another site, as "//example.com" would."""
    safe = path.startswith("/") and path[1:2] not in ("/", "\\") and path.isprintable()
    return path if safe else "/"


async def _destination_cookie(request: Request) -> str:
    """The name of the cookie that remembers which page to open after signing in by link."""
    return f"{await cookie_name(request)}-next"


async def set_session_and_redirect(
    request: Request, session: tuple[str, int], then: str | None = None
) -> Response:
    """Sets the cookie from `session` (its value and lifetime), and redirects to the wanted page."""
    destination = await _destination_cookie(request)
    response = redirect(_safe_redirect_path(then or unquote(request.cookies.get(destination, "/"))))
    public = urlsplit(service_of(request).public_url or "")
    behind_https_proxy = public.scheme == "https" and public.hostname == request.url.hostname
    secure = request.url.scheme == "https" or behind_https_proxy
    # Lax, so that a link in an e-mail opens signed in.
    name = await cookie_name(request)
    response.set_cookie(name, *session, secure=secure, httponly=True, samesite="lax")
    if destination in request.cookies:
        response.delete_cookie(destination)
    return response


async def sign_in_page(
    request: Request, then: str, problem: DecideError | None = None, *, sent: bool = False
) -> Response:
    service = service_of(request)
    settings = await service.callers.roster_cache.current()
    can_mail = links_by_mail.is_possible(settings, service.public_url)
    values = {"next": then, "problem": str(problem or ""), "can_mail": can_mail}
    values |= {"sent": sent and not settings.oidc, "has_sso": settings.team.has_sso}
    return await page("signin.html", problem.status if problem else 200, invited=None, **values)


@router.get("/signin")
async def how_to_sign_in(request: Request, next: str = "/") -> Response:
    response = await sign_in_page(request, next)
    if next != "/":
        name = await _destination_cookie(request)
        response.set_cookie(name, quote(next), DAY, httponly=True, samesite="lax")
    return response


@router.post("/signin")
async def sign_in_with_token(request: Request) -> Response:
    _must_be_same_origin(request)
    given = await forms.read_fields(request)
    client = service_of(request).redis
    settings = await service_of(request).callers.roster_cache.current()
    try:
        proof = await credentials.look_up(client, given.get("token", "").strip())
        return await set_session_and_redirect(
            request, await sign_ins.start(client, settings, proof), given.get("next")
        )
    except NotAllowed as error:
        return await sign_in_page(request, given.get("next", "/"), error)


@router.post("/signin-by-mail")
async def ask_for_a_link(request: Request) -> Response:
    _must_be_same_origin(request)
    given = await forms.read_fields(request)
    service = service_of(request)
    who = given.get("who", "").strip()
    then = given.get("next", "/")
    try:
        await links_by_mail.enforce_rate_limit(
            service.redis, who, request.client and request.client.host
        )
    except (BadInput, Overloaded) as error:
        return await sign_in_page(request, then, error)
    response = await sign_in_page(request, then, sent=True)
    # Send after responding, so that the response time does not reveal whether the person exists.
    response.background = BackgroundTask(links_by_mail.send, service, who, then)
    return response


@router.get("/signin/{code}")
async def open_link(request: Request, code: str, next: str = "") -> Response:
    client = service_of(request).redis
    settings = await service_of(request).callers.roster_cache.current()
    link = await sign_ins.offered(client, settings, code)
    # Mail and chat scanners follow links, so an invitation is used up only by this page's POST.
    if link.use == "invitation":
        destination = unquote(request.cookies.get(await _destination_cookie(request), "/"))
        return await page("signin.html", invited=link.name, next=next or destination)
    return await set_session_and_redirect(
        request, await sign_ins.start_by_link(client, settings, code, None), next
    )


@router.post("/signin/{code}")
async def accept_invitation(request: Request, code: str) -> Response:
    _must_be_same_origin(request)
    given = await forms.read_fields(request)
    service = service_of(request)
    settings = await service.callers.roster_cache.current()
    session = await sign_ins.start_by_link(service.redis, settings, code, given.get("once"))
    return await set_session_and_redirect(request, session, given.get("next"))


@router.post("/signout")
async def sign_out(call: Visitor) -> Response:
    await sign_ins.end(call.redis, call.credential.id)
    response = redirect("/signin")
    response.delete_cookie(await cookie_name(call.request))
    return response


@router.post("/away")
async def switch_away(call: Visitor) -> Response:
    call.actor.must_be_person("switch away on or off")
    given = await forms.read_fields(call.request)
    await away.switch(call.redis, call.actor.name, given.get("away") == "on")
    return redirect(_safe_redirect_path(given.get("next", "/")))
