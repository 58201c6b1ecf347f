"""Links that answer one decision as one person. They are signed, and stored nowhere."""

import hashlib
import secrets
from typing import NamedTuple

from itsdangerous import BadData, HMACAlgorithm, SignatureExpired, TimestampSigner
from itsdangerous.encoding import base64_decode, base64_encode

from decide.domain.errors import NotAllowed
from decide.domain.limits import DAY
from decide.domain.model.decision import ID_PREFIX
from decide.store import keys
from decide.store.server.client import Redis

LIFETIME = 7 * DAY


class Link(NamedTuple):
    """What a link says. It works only while its person's record and channel are as they were."""

    decision_id: str
    person: str
    generation: int = 0
    link_generation: int = 0
    channel_fingerprint: str = ""
    """The fingerprint of the channel that it was sent to, if the settings define that channel."""


class LinkExpired(NotAllowed):
    def __init__(self, decision_id: str) -> None:
        super().__init__("This link has expired. Sign in to answer.")
        self.decision_id = decision_id


class _ShortSignature(HMACAlgorithm):
    """Cuts the signature to 128 bits, so that a link leaves room in an SMS."""

    def get_signature(self, key: bytes, value: bytes) -> bytes:
        return super().get_signature(key, value)[:16]


class AnswerLinks:
    def __init__(self, secret: str) -> None:
        algorithm = _ShortSignature(hashlib.sha256)
        self._signer = TimestampSigner(secret, salt="answer", algorithm=algorithm)

    def sign(self, link: Link) -> str:
        parts = [link.decision_id.removeprefix(ID_PREFIX), base64_encode(link.person).decode()]
        parts += [str(link.generation or ""), str(link.link_generation or "")]
        parts.append(link.channel_fingerprint)
        return self._signer.sign(".".join(parts).rstrip(".")).decode()

    def read(self, token: str) -> Link:
        try:
            parts = self._signer.unsign(token, LIFETIME).decode().split(".")
        except SignatureExpired as expired:
            short_id = (expired.payload or b"").decode().partition(".")[0]
            raise LinkExpired(ID_PREFIX + short_id) from None
        except BadData:
            raise NotAllowed("This link is not valid. Was all of it copied?") from None
        short_id, person, generation, link_generation, channel = [*parts, "", "", ""][:5]
        name = base64_decode(person).decode()
        return Link(
            ID_PREFIX + short_id, name, int(generation or 0), int(link_generation or 0), channel
        )


async def secret(client: Redis) -> str:
    """The key that all processes sign with, made on first use."""
    if not (stored := await client.get(keys.SECRET)):
        await client.set(keys.SECRET, secrets.token_hex(32), nx=True)
        stored = await client.get(keys.SECRET)
    return str(stored)


async def answer_links(client: Redis) -> AnswerLinks:
    return AnswerLinks(await secret(client))
