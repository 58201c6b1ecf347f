"""Tokens: random, stored only as hashes, revocable."""

import hashlib
import time
from collections.abc import AsyncIterator, Iterable
from fnmatch import fnmatchcase
from typing import Literal

from decide.domain.errors import NotAllowed, Unauthenticated
from decide.domain.model import names
from decide.domain.model.actors import Actor
from decide.domain.model.kinds import Channel
from decide.domain.model.names import PERSON_ROLES, Role
from decide.domain.model.team import Team
from decide.domain.stored import Versioned
from decide.domain.times import iso
from decide.domain.views.schemas import TokenJson
from decide.store import keys
from decide.store.server.client import Fields, Redis

_SHORT_ID = 16

Use = Literal["token", "session", "link", "invitation"]
"""A bearer token, a browser's cookie, or one of the two links that give a cookie."""


class Credential(Versioned, frozen=True):
    id: str
    """The token's hash."""
    name: str
    role: Role
    created_at: float
    pattern: str | None = None
    """For an agent: the addresses that it speaks for."""
    project: str | None = None
    """For an agent: the only project in which it asks."""
    owner: str | None = None
    """The person whose `decide login` made it. It is revoked with them."""
    use: Use = "token"
    expires_at: float | None = None
    was_mailed: bool = False
    """Whether it is a link that was sent by e-mail, or a sign-in that such a link gave."""
    channel_fingerprint: str = ""
    """If that e-mail went to a contact in the settings, the fingerprint of its channel."""

    def speaks_for(self, address: str) -> bool:
        patterns = [self.pattern] if self.pattern else [self.name, f"{self.name}/*"]
        return address == self.name or any(fnmatchcase(address, pattern) for pattern in patterns)

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at < time.time()

    def json_view(self) -> TokenJson:
        return {
            "name": self.name,
            "role": self.role,
            "use": self.use,
            "pattern": self.pattern,
            "project": self.project,
            "created_at": iso(self.created_at),
        }


def hashed(token: str) -> str:
    # A token holds 256 random bits, so a fast hash is as hard to reverse as a slow one.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


async def everyone(client: Redis) -> dict[str, Credential]:
    stored = await client.hgetall(keys.CREDENTIALS)
    by_hash = {key: Credential.model_validate_json(value) for key, value in stored.items()}
    if expired := [key for key, credential in by_hash.items() if credential.expired]:
        await client.hdel(keys.CREDENTIALS, *expired)
    return {key: credential for key, credential in by_hash.items() if key not in expired}


def unexpired(stored: Fields) -> Fields:
    """The stored credentials that are not known to have expired."""

    def has_expired(value: str) -> bool:
        try:
            return Credential.model_validate_json(value).expired
        except ValueError:
            return False

    return {key: value for key, value in stored.items() if not has_expired(value)}


async def oldest_first(client: Redis) -> list[Credential]:
    return sorted((await everyone(client)).values(), key=lambda credential: credential.created_at)


async def listed(client: Redis) -> list[TokenJson]:
    return [credential.json_view() for credential in await oldest_first(client)]


async def look_up(client: Redis, token: str, uses: tuple[Use, ...] = ("token",)) -> Credential:
    if stored := await client.hget(keys.CREDENTIALS, hashed(token)):
        credential = Credential.model_validate_json(stored)
        if credential.use in uses and not credential.expired:
            return credential
    raise Unauthenticated("The token is unknown or revoked. Ask an admin for a new one.")


async def changes(client: Redis) -> AsyncIterator[None]:
    """Yields whenever anyone's access changes, and once it has subscribed. It never ends."""
    async with client.pubsub() as subscription:
        await subscription.subscribe(keys.CREDENTIALS)
        while True:
            if await subscription.get_message(timeout=5.0):
                yield


async def revoked_among(client: Redis, held: Iterable[Credential]) -> set[str]:
    """The IDs of the given credentials that have been revoked."""
    ids = {credential.id for credential in held}
    return ids - set(await client.hkeys(keys.CREDENTIALS))


async def still_valid(client: Redis, credential: Credential) -> None:
    if not await client.hexists(keys.CREDENTIALS, credential.id):
        raise Unauthenticated("The token was revoked.")


def identify(
    team: Team, credential: Credential, address: str | None, fallback: str | None, channel: Channel
) -> Actor:
    """Who a caller is. `address` is an agent's own; `fallback` is a name made up for it."""
    origin = {"credential": credential.id[:_SHORT_ID], "channel": channel}
    if holder := credential.owner if credential.role == "agent" else credential.name:
        team.must_not_have_lapsed(holder, time.time())
    if credential.role == "agent":
        name = _agents_name(credential, address, fallback)
        if team.is_reserved(name):
            raise NotAllowed(f"{name!r} is a person's name. An agent needs an address of its own.")
        return Actor(name=name, role="agent", owner=credential.owner, **origin)
    if credential.role in PERSON_ROLES and (address or fallback):
        raise NotAllowed("An agent may not use a person's token. Give it an agent's token.")
    person = team.people.get(names.key(credential.name))
    if person is None:  # Their record was deleted by hand.
        return Actor(name=credential.name, role=credential.role, **origin)
    # A viewer's token may have been given to a dashboard, so it gains nothing from a promotion.
    role = "viewer" if credential.role == "viewer" else person.role
    actor = Actor(name=person.name, role=role, generation=person.generation, **origin)
    return team.current(actor, time.time())


def _agents_name(credential: Credential, address: str | None, fallback: str | None) -> str:
    if not address:
        if fallback and credential.speaks_for(fallback):
            return names.checked(fallback, "The agent's name")
        return credential.name
    name = names.checked(address, "The agent's address")
    if not credential.speaks_for(name):
        raise NotAllowed(
            f"The token {credential.name!r} does not speak for {name!r}. Create one that "
            f"does: decide token create NAME --role agent --pattern '{name.split('/')[0]}/*'"
        )
    return name
