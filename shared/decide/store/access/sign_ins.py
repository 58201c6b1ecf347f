"""One-time links that start a browser's sign-in. Both are credentials, revoked with their name."""

import hmac
import secrets
import time

from decide.domain.errors import NotAllowed, Unauthenticated
from decide.domain.limits import DAY
from decide.domain.model.names import Role
from decide.domain.model.stored import digest
from decide.store import keys
from decide.store.access import credentials
from decide.store.access.credentials import Credential, Use
from decide.store.server.client import Redis

LINK_LASTS: dict[Use, int] = {"link": 15 * 60, "invitation": 7 * DAY}
_SESSION_LASTS: dict[Use, int] = {"link": 30 * DAY, "invitation": 365 * DAY}
_USED = "This link has been used or has expired. Run `decide open`, or ask for a new invitation."


async def offer(client: Redis, name: str, role: Role, use: Use) -> str:
    """Makes a one-time sign-in link, and returns its path."""
    if role == "agent":
        raise NotAllowed("An agent does not sign in. A person runs this in their own terminal.")
    made = await credentials.create(client, name, role, add=True, use=use, lasts=LINK_LASTS[use])
    return f"/signin/{made['token']}"


async def offered(client: Redis, code: str) -> Credential:
    try:
        return await credentials.look_up(client, code, tuple(LINK_LASTS))
    except Unauthenticated:
        raise NotAllowed(_USED) from None


async def start(client: Redis, proof: Credential, secret: str | None = None) -> tuple[str, int]:
    """Starts a session, and returns its secret and its lifetime in seconds."""
    if proof.role == "agent":
        raise NotAllowed("That is an agent's token. The inbox is for people.")
    lasts = _SESSION_LASTS.get(proof.use, _SESSION_LASTS["link"])
    made = await credentials.create(
        client, proof.name, proof.role, add=True, use="session", lasts=lasts, secret=secret
    )
    return made["token"], lasts


async def start_by_link(client: Redis, code: str, once: str | None) -> tuple[str, int]:
    """Uses a link up to start a session. A repeat with the same `once` gets the same session.

    After a double tap the browser drops the first reply, and with it the cookie. `once` is a random
    value that only the page with the button knows.
    """
    once = once or secrets.token_hex(16)
    secret = hmac.new(code.encode(), once.encode(), "sha256").hexdigest()
    try:
        link = await offered(client, code)
    except NotAllowed:
        return secret, await _time_left(client, secret)
    claim, claimant = keys.link_claim(link.id), digest(secret)
    await client.set(claim, claimant, nx=True, px=LINK_LASTS[link.use] * 1000)
    if await client.get(claim) != claimant:
        raise NotAllowed(_USED)
    started = await start(client, link, secret)
    await client.hdel(keys.CREDENTIALS, link.id)
    return started


async def _time_left(client: Redis, secret: str) -> int:
    try:
        session = await credentials.look_up(client, secret, ("session",))
    except Unauthenticated:
        raise NotAllowed(_USED) from None
    return int((session.expires_at or 0) - time.time())


async def end(client: Redis, session: Credential) -> None:
    await client.hdel(keys.CREDENTIALS, session.id)
