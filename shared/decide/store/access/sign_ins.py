"""One-time links that start a browser's sign-in. Both are credentials, revoked with their name."""

import hmac
import secrets
import time

from decide.domain.errors import Conflict, NotAllowed, Unauthenticated
from decide.domain.limits import DAY
from decide.domain.model.names import Role
from decide.domain.stored import digest
from decide.domain.views.schemas import TokenJson
from decide.settings.model import Settings
from decide.store import keys
from decide.store.access import credentials, grants
from decide.store.access.credentials import Credential, Use
from decide.store.server import commit as commits
from decide.store.server.client import Redis

LINK_LASTS: dict[Use, int] = {"link": 15 * 60, "invitation": 7 * DAY}
_SESSION_LASTS: dict[Use, int] = {"link": 30 * DAY, "invitation": 365 * DAY}
WORKING_DAY = 10 * 3600
"""How long any sign-in lasts while single sign-on is on."""
_ONLY_BY_SSO = "Invitations and mailed links are off here. People sign in with single sign-on."
_LINK_USED = "This link has been used or has expired. Ask for a new one on the sign-in page."


def path_of(issued: TokenJson) -> str:
    return f"/signin/{issued['token']}"


async def link(client: Redis, proof: Credential) -> str:
    """The path of a one-time link that signs in the holder of a credential."""
    if proof.role == "agent":
        raise NotAllowed("An agent does not sign in. A person runs this in their own terminal.")
    return path_of(await grants.derive(client, proof, "link", LINK_LASTS["link"]))


async def invitation(client: Redis, settings: Settings, name: str, role: Role, by: str) -> str:
    """The path of a one-time link that gives a person access, and a lasting sign-in."""
    if role == "agent":
        raise NotAllowed("An agent does not sign in. Give it a token.")
    if settings.oidc:
        raise Conflict(_ONLY_BY_SSO)
    lasts = LINK_LASTS["invitation"]
    issued = await grants.create(client, name, role, by=by, add=True, use="invitation", lasts=lasts)
    return path_of(issued)


async def offered(client: Redis, settings: Settings, code: str) -> Credential:
    try:
        link = await credentials.look_up(client, code, tuple(LINK_LASTS))
    except Unauthenticated:
        raise NotAllowed(_LINK_USED) from None
    if settings.oidc and link.use == "invitation":  # A mailed link is one too.
        raise NotAllowed(_ONLY_BY_SSO)
    if not settings.still_reaches(link.name, link.channel_fingerprint):
        raise NotAllowed(_LINK_USED)
    return link


async def start(
    client: Redis, settings: Settings, proof: Credential, secret: str | None = None
) -> tuple[str, int]:
    """Starts a session, and returns its secret and its lifetime in seconds."""
    if proof.role == "agent":
        raise NotAllowed("That is an agent's token. The inbox is for people.")
    lasts = _SESSION_LASTS.get(proof.use, _SESSION_LASTS["link"])
    lasts = WORKING_DAY if settings.oidc else lasts
    settings.team.must_not_have_lapsed(proof.name, time.time())
    issued = await grants.derive(client, proof, "session", lasts, secret)
    return issued["token"], lasts


async def start_by_link(
    client: Redis, settings: Settings, code: str, once: str | None
) -> tuple[str, int]:
    """Redeems a link for a session. A repeat with the same `once` gets the same session.

    After a double tap the browser drops the first reply, and with it the cookie. `once` is a random
    value that only the page with the button knows.
    """
    once = once or secrets.token_hex(16)
    secret = hmac.new(code.encode(), once.encode(), "sha256").hexdigest()
    try:
        link = await offered(client, settings, code)
    except NotAllowed:
        return secret, await _time_left(client, secret)
    claim = keys.link_claim(link.id)
    claimant = digest(secret)
    await client.set(claim, claimant, nx=True, px=LINK_LASTS[link.use] * 1000)
    if await client.get(claim) != claimant:
        raise NotAllowed(_LINK_USED)
    try:
        started = await start(client, settings, link, secret)
    except Unauthenticated:  # The other half of a double tap has just used it up.
        return secret, await _time_left(client, secret)
    await end(client, link.id)
    return started


async def _time_left(client: Redis, secret: str) -> int:
    try:
        session = await credentials.look_up(client, secret, ("session",))
    except Unauthenticated:
        raise NotAllowed(_LINK_USED) from None
    return int((session.expires_at or 0) - time.time())


async def end(client: Redis, credential_id: str) -> None:
    """Deletes one session or link. The person's other credentials stay."""
    await commits.write(client, "HDEL", keys.CREDENTIALS, credential_id)


async def of_person(client: Redis, name: str) -> list[Credential]:
    """A person's sign-ins, newest first."""
    held = grants.held_by((await credentials.everyone(client)).values(), name)
    sessions = [credential for credential in held if credential.use == "session"]
    return sorted(sessions, key=lambda session: -session.created_at)
