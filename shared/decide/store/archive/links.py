"""The links of the history's hash chain, and how they are signed.

Each save of a decision adds a link. Its signature (an HMAC) covers the decision and the previous
link's signature, so nobody who lacks the key can change, remove or reorder anything unnoticed.
"""

import hashlib
import hmac
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

from decide.domain.errors import BadInput

Action = Literal["saved", "redacted", "erased", "recovered"]

Content = tuple[str, str]
"""A decision's record and its events, as they are stored."""


class Head(NamedTuple):
    """The latest link. It vouches for all that came before it."""

    number: int = 0
    signature: str = ""

    def __str__(self) -> str:
        return f"{self.number}:{self.signature}"

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := re.fullmatch(r"([0-9]{1,18}):([0-9a-f]{32})", text.strip().lower())):
            raise BadInput("A head is a number, a colon and 32 hex digits, as `status` shows it.")
        return cls(int(match[1]), match[2])


class Entry(NamedTuple):
    """What a new link is for."""

    action: Action
    decision_id: str = ""
    content: Content | None = None
    replaced: Content | None = None
    replaced_key_id: str | None = None
    """The key of the decision's last link, so that the two digests can be compared."""


class Link(NamedTuple):
    """A row of `tables.chain`."""

    number: int
    at: int
    """Seconds since the epoch."""
    action: Action
    decision_id: str
    key_id: str
    replaced: str
    """The digest of the row that was there before. It must be that of the decision's last link.

    A command reads a settled decision from the archive. Without this, any later change would give
    a valid link to what an intruder had written.
    """
    digest: str
    """A hash of the decision and its events. It is keyed, so redacted text cannot be guessed."""
    signature: str

    @property
    def head(self) -> Head:
        return Head(self.number, self.signature)


def _mac(key: bytes, text: str) -> str:
    return hmac.digest(key, text.encode(errors="replace"), "sha256").hex()[:32]


def _signed_text(previous: Head, link: Link) -> str:
    return " ".join(map(str, ("link", previous, *link[:-1])))


class Keyring:
    """The keys that links may have been signed with. The first signs new ones."""

    def __init__(self, keys: Sequence[str]) -> None:
        encoded = [key.encode(errors="replace") for key in keys]
        self._by_id = {hashlib.sha256(key).hexdigest()[:8]: key for key in encoded}

    def has_key(self, key_id: str) -> bool:
        return key_id in self._by_id

    def _digest(self, key_id: str, content: Content | None) -> str:
        if content is None:
            return ""
        record, history = content
        return _mac(self._by_id[key_id], f"decision {len(record)} {record}{history}")

    def new_link(self, previous: Head, at: int, entry: Entry) -> Link:
        key_id = next(iter(self._by_id))
        earlier_key_id = entry.replaced_key_id if entry.replaced_key_id in self._by_id else key_id
        link = Link(
            number=previous.number + 1,
            at=at,
            action=entry.action,
            decision_id=entry.decision_id,
            key_id=key_id,
            replaced=self._digest(earlier_key_id, entry.replaced),
            digest=self._digest(key_id, entry.content),
            signature="",
        )
        return link._replace(signature=_mac(self._by_id[key_id], _signed_text(previous, link)))

    def is_signed(self, previous: Head, link: Link) -> bool:
        return link.signature == _mac(self._by_id[link.key_id], _signed_text(previous, link))

    def contradicts(self, link: Link, content: Content) -> bool:
        """Whether the link is for other content. Without its key, that cannot be told."""
        return self.has_key(link.key_id) and link.digest != self._digest(link.key_id, content)


class Signer(NamedTuple):
    """What a transaction needs in order to add links."""

    keyring: Keyring
    known_head: Head
    """The latest link that Redis knows of."""
