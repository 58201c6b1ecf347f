"""Single sign-on: OpenID Connect's authorization code flow with PKCE, through Authlib."""

import contextlib
import hmac
from collections.abc import Iterator
from typing import Any

import structlog
from fastapi import Request, Response
from itsdangerous import BadData, URLSafeTimedSerializer

from decide.api.context import service_of
from decide.domain.errors import DecideError, NotAllowed, NotFound, Unreachable
from decide.domain.masking import masked
from decide.domain.text import shorten
from decide.settings import loader
from decide.settings.model import Oidc
from decide.store.access import answer_links
from decide.use_cases import single_sign_on
from decide.web import sessions
from decide.web.pages import page_router, redirect

router = page_router()
log = structlog.get_logger()

_PATH = "/signin-sso"
_ATTEMPT_LASTS = 600
_TIMEOUT = 10


async def _settings(request: Request) -> Oidc:
    if oidc := (await service_of(request).callers.roster_cache.current()).oidc:
        return oidc
    raise NotFound("Single sign-on is not set up here.")


async def _provider(oidc: Oidc) -> Any:
    # Imported here, so that a service without single sign-on does not load it.
    from authlib.integrations.starlette_client import OAuth

    provider = OAuth().register(
        "provider",
        client_id=oidc.client_id,
        client_secret=loader.expand_variables(oidc.client_secret, "oidc.client_secret") or None,
        server_metadata_url=f"{oidc.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"code_challenge_method": "S256", "timeout": _TIMEOUT},
    )
    named = (await provider.load_server_metadata()).get("issuer")
    if named != oidc.issuer:
        raise Unreachable(f"The provider calls itself {named}. An admin has to mend `oidc.issuer`.")
    return provider


@contextlib.contextmanager
def _provider_errors() -> Iterator[None]:
    """Words whatever goes wrong between this service and the provider."""
    from authlib.common.errors import AuthlibBaseError

    try:
        yield
    except DecideError:
        raise
    except Exception as error:
        cause = shorten(masked(str(error)), 200) or type(error).__name__
        log.warning("single sign-on failed", error=cause)
        if isinstance(error, AuthlibBaseError):
            raise NotAllowed(f"The provider's reply was refused ({cause}). Try again.") from None
        raise Unreachable(
            f"The identity provider cannot be reached or understood ({cause}). Try again."
        ) from None


def _callback_url(request: Request) -> str:
    return f"{service_of(request).public_url or str(request.base_url).rstrip('/')}{_PATH}/callback"


async def _attempt_cookie(request: Request) -> tuple[str, URLSafeTimedSerializer]:
    """The cookie that ties the provider's reply to the browser that set out, and its signer."""
    secret = await answer_links.secret(service_of(request).redis)
    return f"{await sessions.cookie_name(request)}-sso", URLSafeTimedSerializer(secret, "sso")


@router.get(_PATH)
async def start(request: Request, next: str = "/") -> Response:
    oidc = await _settings(request)
    try:
        with _provider_errors():
            provider = await _provider(oidc)
            # Some providers need this scope for the claim, and others refuse one they do not have.
            has_scope = oidc.groups_claim in provider.server_metadata.get("scopes_supported", ())
            scope = "openid email profile" + (f" {oidc.groups_claim}" if has_scope else "")
            attempt = await provider.create_authorization_url(_callback_url(request), scope=scope)
    except DecideError as error:
        return await sessions.sign_in_page(request, next, error)
    response = redirect(attempt.pop("url"))
    name, signer = await _attempt_cookie(request)
    value = signer.dumps(attempt | {"next": next[:1000]})
    secure = _callback_url(request).startswith("https:")
    response.set_cookie(name, value, _ATTEMPT_LASTS, path=_PATH, secure=secure, httponly=True)
    return response


async def _claims(request: Request, oidc: Oidc, attempt: dict[str, str]) -> dict[str, Any]:
    sent = request.query_params
    if "error" in sent:
        cause = shorten(sent.get("error_description") or sent["error"], 200)
        raise NotAllowed(f"The identity provider did not sign you in: {cause}")
    with _provider_errors():
        provider = await _provider(oidc)
        token = await provider.fetch_access_token(
            _callback_url(request), code=sent.get("code"), code_verifier=attempt["code_verifier"]
        )
        token["userinfo"] = await provider.parse_id_token(token, attempt["nonce"])
        claims = dict(token["userinfo"])
        # The standard lets a provider keep these out of the ID token.
        missing = {oidc.groups_claim, "email", "email_verified"} - claims.keys()
        if missing and "userinfo_endpoint" in provider.server_metadata:
            more = dict(await provider.userinfo(token=token))
            if more.get("email", claims.get("email")) != claims.get("email"):
                claims.pop("email_verified", None)  # That was said of another address.
            claims |= more
        return claims


@router.get(f"{_PATH}/callback")
async def finish(request: Request, state: str = "") -> Response:
    oidc = await _settings(request)
    service = service_of(request)
    name, signer = await _attempt_cookie(request)
    attempt = {"state": "", "next": "/"}
    with contextlib.suppress(BadData):
        attempt = signer.loads(request.cookies.get(name, ""), _ATTEMPT_LASTS)
    try:
        if not (state and hmac.compare_digest(state.encode(), attempt["state"].encode())):
            raise NotAllowed("That sign-in is used, too old, or from another browser. Try again.")
        identity = single_sign_on.Identity.of(oidc, await _claims(request, oidc, attempt))
        settings = await service.callers.roster_cache.current()
        session = await single_sign_on.sign_in(service.gateway, settings, identity)
        service.callers.forget()
        response = await sessions.set_session_and_redirect(request, session, attempt["next"])
    except DecideError as error:
        response = await sessions.sign_in_page(request, attempt["next"], error)
    response.delete_cookie(name, _PATH)
    return response
