"""Whether a person is away from their agents' terminals, so that prompts should come here."""

from decide.domain.model.names import OWNER, PERSON_ROLES
from decide.store import keys
from decide.store.access import credentials
from decide.store.access.credentials import Credential
from decide.store.server import commit as commits
from decide.store.server.client import Redis


def followed_by(credential: Credential) -> str:
    """The person whose Away switch applies to a token. An unowned agent follows the overseer."""
    if credential.role in PERSON_ROLES:
        return credential.name
    return credential.owner or OWNER


async def has_followers(client: Redis, person: str) -> bool:
    tokens = (await credentials.everyone(client)).values()
    return any(token.role == "agent" and followed_by(token) == person for token in tokens)


async def switch(client: Redis, person: str, away: bool) -> None:
    await commits.write(client, "HSET", keys.AWAY, person, str(int(away)))


async def is_on(client: Redis, person: str) -> bool:
    """People start as away."""
    return await client.hget(keys.AWAY, person) != "0"
