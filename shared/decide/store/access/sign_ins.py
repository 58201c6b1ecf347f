"""One-time links that start a browser's sign-in. Both are credentials, revoked with their name."""

from decide.domain.errors import NotAllowed, Unauthenticated
from decide.domain.limits import DAY
from decide.domain.model.names import Role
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


async def start(client: Redis, proof: Credential) -> tuple[str, int]:
    """Starts a session, and returns its secret and lifetime. A link is used up; a token is not."""
    if proof.role == "agent":
        raise NotAllowed("That is an agent's token. The inbox is for people.")
    if proof.use in LINK_LASTS and not await client.hdel(keys.CREDENTIALS, proof.id):
        raise NotAllowed(_USED)
    lasts = _SESSION_LASTS.get(proof.use, _SESSION_LASTS["link"])
    made = await credentials.create(
        client, proof.name, proof.role, add=True, use="session", lasts=lasts
    )
    return made["token"], lasts


async def end(client: Redis, session: Credential) -> None:
    await client.hdel(keys.CREDENTIALS, session.id)
