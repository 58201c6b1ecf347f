"""Tokens: random, stored only as hashes, revocable."""

import hashlib
import secrets
import time
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Literal

from decide.domain.errors import BadInput, Conflict, NotAllowed, NotFound, Unauthenticated
from decide.domain.model import names
from decide.domain.model.actors import Actor
from decide.domain.model.names import PERSON_ROLES, Role
from decide.domain.model.standing_rules import Departure
from decide.domain.model.stored import Versioned
from decide.domain.times import iso
from decide.domain.views.schemas import TokenJson
from decide.store import keys
from decide.store.decisions.records import new_version
from decide.store.server.client import Redis
from decide.store.server.connection import now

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
    owner: str | None = None
    """The person whose `decide login` made it. It is revoked with them."""
    use: Use = "token"
    expires_at: float | None = None

    def speaks_for(self, address: str) -> bool:
        patterns = [self.pattern] if self.pattern else [self.name, f"{self.name}/*"]
        return address == self.name or any(fnmatchcase(address, each) for each in patterns)

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at < time.time()

    def json_view(self) -> TokenJson:
        return {
            "name": self.name,
            "role": self.role,
            "use": self.use,
            "pattern": self.pattern,
            "created_at": iso(self.created_at),
        }


def _hashed(token: str) -> str:
    # A token holds 256 random bits, so a fast hash is as hard to reverse as a slow one.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


async def everyone(client: Redis) -> dict[str, Credential]:
    stored = await client.hgetall(keys.CREDENTIALS)
    found = {hashed: Credential.model_validate_json(each) for hashed, each in stored.items()}
    if expired := [hashed for hashed, each in found.items() if each.expired]:
        await client.hdel(keys.CREDENTIALS, *expired)
    return {hashed: each for hashed, each in found.items() if hashed not in expired}


async def create(
    client: Redis,
    name: str,
    role: Role,
    *,
    pattern: str | None = None,
    owner: str | None = None,
    add: bool = False,
    use: Use = "token",
    lasts: int | None = None,
    secret: str | None = None,
) -> TokenJson:
    """Makes a credential. Its token is random, unless a `secret` that is as good is given."""
    name = names.address(names.checked(name, "The name"))
    person = role in PERSON_ROLES
    if names.key(name) in names.RESERVED and not (person and name == names.OWNER):
        raise BadInput(f"The name {name!r} is reserved. Choose another.")
    if pattern is not None and role != "agent":
        raise BadInput("Only an agent's token takes a pattern.")
    for other in (await everyone(client)).values():
        same = (other.name, other.role) == (name, role)
        may_share_the_name = same and (add or other.use != "token")
        if names.key(other.name) == names.key(name) and not may_share_the_name:
            fix = "Pass --add for a second token" if same else "Choose another name"
            raise Conflict(f"{other.name} already has a token. {fix}, or revoke that one first.")
    token = secret or secrets.token_urlsafe(32)
    if use == "token":
        token = f"decide_{role}_{token}"
    credential = Credential(
        id=_hashed(token),
        name=name,
        role=role,
        created_at=await now(client),
        pattern=None if pattern is None else names.checked(pattern, "The pattern"),
        owner=owner,
        use=use,
        expires_at=time.time() + lasts if lasts else None,
    )
    async with client.pipeline() as pipe:
        pipe.hset(keys.CREDENTIALS, _hashed(token), credential.model_dump_json())
        if person:
            # Never removed: the history keeps the name, so no agent may take it later.
            pipe.sadd(keys.PEOPLE, names.key(name))
        await pipe.publish(keys.CREDENTIALS, "").execute()
    return {**credential.json_view(), "token": token}


async def listed(client: Redis) -> list[TokenJson]:
    found = sorted((await everyone(client)).values(), key=lambda each: each.created_at)
    return [each.json_view() for each in found]


async def revoke(client: Redis, name: str, keep_newest: bool = False) -> list[TokenJson]:
    name = names.address(name)
    stored = sorted((await everyone(client)).items(), key=lambda pair: pair[1].created_at)
    found = {hashed: each for hashed, each in stored if each.name == name}
    if not found:
        raise NotFound(f"There is no token named {name!r}. See `decide token list`.")
    if keep_newest:
        found = {hashed: each for hashed, each in found.items() if each.use == "token"}
        found = dict(list(found.items())[:-1])
    else:
        found |= {hashed: each for hashed, each in stored if each.owner == name}
        await _end_standing_rules(client, name)
    if found:
        await client.hdel(keys.CREDENTIALS, *found)
        await client.publish(keys.CREDENTIALS, "")
    return [each.json_view() for each in found.values()]


async def _end_standing_rules(client: Redis, name: str) -> None:
    departure = Departure(id=names.key(name), at=await now(client))
    await client.set(keys.record((Departure, departure.id)), new_version() + departure.stored())


async def look_up(client: Redis, token: str, uses: tuple[Use, ...] = ("token",)) -> Credential:
    if stored := await client.hget(keys.CREDENTIALS, _hashed(token)):
        credential = Credential.model_validate_json(stored)
        if credential.use in uses and not credential.expired:
            return credential
    raise Unauthenticated("The token is unknown or revoked. Ask an admin for a new one.")


async def listen_for_changes(client: Redis, changed: Callable[[], None]) -> None:
    """Calls `changed` whenever a credential is made or revoked. It never returns."""
    async with client.pubsub() as subscription:
        await subscription.subscribe(keys.CREDENTIALS)
        while True:
            if await subscription.get_message(timeout=1.0):
                changed()


async def still_valid(client: Redis, credential: Credential) -> None:
    if not await client.hexists(keys.CREDENTIALS, credential.id):
        raise Unauthenticated("The token was revoked.")


async def identify(
    client: Redis, credential: Credential, address: str | None, fallback: str | None
) -> Actor:
    """Who a caller is. `address` is an agent's own; `fallback` is a name made up for it."""
    name = credential.name
    if credential.role in PERSON_ROLES and (address or fallback):
        raise NotAllowed("An agent may not use a person's token. Give it an agent's token.")
    if credential.role == "agent" and address:
        name = names.checked(address, "The agent's address")
        if not credential.speaks_for(name):
            raise NotAllowed(
                f"The token {credential.name!r} does not speak for {name!r}. Create one that "
                f"does: decide token create NAME --role agent --pattern '{name.split('/')[0]}/*'"
            )
    elif credential.role == "agent" and fallback and credential.speaks_for(fallback):
        name = names.checked(fallback, "The agent's name")
    if credential.role == "agent" and await is_person(client, name):
        raise NotAllowed(f"{name!r} is a person's name. An agent needs an address of its own.")
    return Actor(name=name, role=credential.role, credential=credential.id[:_SHORT_ID])


async def is_person(client: Redis, name: str) -> bool:
    key = names.key(name)
    return key in names.RESERVED or bool(await client.sismember(keys.PEOPLE, key))


async def standing(client: Redis, name: str) -> Literal["person", "barred", "unknown"]:
    """Whether a name may answer. It is `barred` if its tokens were revoked or its role may not."""
    roles = {each.role for each in (await everyone(client)).values() if each.name == name}
    if roles & set(PERSON_ROLES):
        return "person"
    once_a_person = await client.sismember(keys.PEOPLE, names.key(name))
    return "barred" if roles or once_a_person else "unknown"
