"""One-time codes. Whoever sends one to the bot links their account to its person."""

import json
import re
import secrets

from decide.domain.errors import NotAllowed
from decide.domain.model.bodies import OwnFields
from decide.domain.model.chat_accounts import Platform
from decide.domain.model.people import Person
from decide.settings.model import Settings
from decide.store import keys
from decide.store.access import credentials, people
from decide.store.server.client import Redis

LASTS = 15 * 60

_LETTERS = "ABCDEFGHJKMNPQRSTVWXYZ23456789"
"""No two of these look alike. Twelve of them hold 58 bits."""
_CODE = re.compile(rf"(?:[{_LETTERS}]{{4}}-){{2}}[{_LETTERS}]{{4}}")


def _key(platform: Platform, code: str) -> str:
    return keys.chat_code(credentials.hashed(f"{platform} {code}"))


def code_in(text: str) -> str | None:
    """The code, if that is all that a message says. A pasted one may bring its formatting."""
    match = _CODE.fullmatch(text.strip(" \n`*_").upper())
    return match[0] if match else None


async def make(client: Redis, platform: Platform, person: Person) -> str:
    code = "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(3))
    holder = json.dumps([person.name, person.generation])
    await client.set(_key(platform, code), holder, px=LASTS * 1000)
    return code


async def redeem(
    client: Redis, settings: Settings, platform: Platform, code: str, account: str
) -> Person:
    if not (stored := await client.get(_key(platform, code))):
        raise NotAllowed(
            f"That code is wrong, used or expired. Get another: decide connect {platform}"
        )
    name, generation = json.loads(stored)
    given = OwnFields.model_validate({platform: account})
    change = await people.put(
        client, settings, name, given, by=name, may_add=False, generation=generation
    )
    await client.delete(_key(platform, code))
    return change.new
